package config

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var hostName = regexp.MustCompile(`^[\w.:%-]*$`)

// Addresses is a key that holds host:port addresses, as a list or separated by commas.
func Addresses(name string, target *[]string) Key {
	return words(name, target).Checked(func() error {
		for i, address := range *target {
			if host, port, ok := splitAddress(address); !ok || host == "" || port == 0 {
				return fmt.Errorf("address %d must be host:port with no scheme, as in localhost:9092", i+1)
			}
		}
		return nil
	})
}

func hostNames(name string, target *[]string) Key {
	return words(name, target).Checked(func() error {
		for i, host := range *target {
			if !hostName.MatchString(host) || strings.Contains(host, ":") {
				return fmt.Errorf("name %d must be a host name with no scheme or port, as in loans.internal", i+1)
			}
		}
		return nil
	})
}

func words(name string, target *[]string) Key {
	return Key{
		name: name,
		set: func(v value) error {
			items, err := v.list()
			*target = nil
			for _, item := range items {
				*target = append(*target, strings.FieldsFunc(item, separatesAddresses)...)
			}
			return err
		},
		check: func() error { return nil },
		show:  func() any { return append([]string{}, *target...) },
	}
}

func separatesAddresses(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// ListenAddress is a key that holds host:port or :port, or is empty.
func ListenAddress(name string, target *string) Key {
	return Text(name, target).Checked(func() error {
		if _, _, ok := splitAddress(*target); !ok && *target != "" {
			return errors.New(`must be host:port, as in 127.0.0.1:9464, or ""`)
		}
		return nil
	})
}

func splitAddress(address string) (host string, port uint64, ok bool) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, false
	}
	port, err = strconv.ParseUint(digits, 10, 16)
	return host, port, err == nil && hostName.MatchString(host)
}
