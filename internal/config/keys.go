package config

import (
	"cmp"
	"fmt"
	"reflect"
)

// keys lists every setting in the order of the fields. It drives defaults, loading, validation and printing.
func (c *Config) keys() []Key { return keysOf(Key{target: c}) }

// keysOf lists the keys under a section, whose target points to a struct.
func keysOf(section Key) (keys []Key) {
	for field, value := range reflect.ValueOf(section.target).Elem().Fields() {
		word := field.Tag.Get("key")
		key := Key{name: join(section.name, word), target: value.Addr().Interface(), tag: field.Tag}
		key.required = key.has("required")
		key.preset = cmp.Or(section.tag.Get("default."+word), key.tag.Get("default"))
		// A layout is one key, because a file may give false in its place.
		if value.Kind() == reflect.Struct && field.Type != reflect.TypeFor[TopicLayout]() {
			keys = append(keys, keysOf(key)...)
		} else {
			keys = append(keys, key)
		}
	}
	return keys
}

// Default returns the settings in force where a file is silent.
func Default() Config {
	var c Config
	for _, key := range c.keys() {
		if key.preset == "" {
			continue
		}
		if err := key.parse(key.preset); err != nil {
			panic(fmt.Sprintf("the default in the tag of %s: %v", key.name, err))
		}
	}
	return c
}

// Load reads the YAML file at path over the defaults. Its error is an *Error.
func Load(path string) (Config, error) {
	c := Default()
	if err := Read(path, c.keys()); err != nil {
		return Config{}, err
	}
	return c, nil
}

// Validate checks settings built in Go, which may leave out the database and the brokers.
// Unlike Load, it reads the certificate files. Its error is an *Error that names the YAML key.
func (c Config) Validate() error {
	keys := c.keys()
	for _, key := range keys {
		if err := key.check(keys); err != nil {
			if key.isZero() && !key.required {
				err = fmt.Errorf("is zero, but %w: start from millrace.DefaultConfig()", err)
			}
			return &Error{Key: key.name, Err: err}
		}
	}
	_, err := LoadTLS(c.Kafka.TLS)
	return cmp.Or(err, checkLoginFiles(c.Kafka.SASL))
}
