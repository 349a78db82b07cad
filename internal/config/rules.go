package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var (
	// A service's name is sent as ce_source, which must be a URI reference.
	serviceName = regexp.MustCompile(`^[A-Za-z0-9._:/-]{1,128}$`)
	hostName    = regexp.MustCompile(`^[\w.:%-]*$`)
)

// check returns the first fault in the key's value. Some rules look at its neighbours among keys.
func (k Key) check(keys []Key) error {
	neighbour := func(word string) Key {
		key, _ := find(join(parent(k.name), word), keys)
		return key
	}
	err := k.checkRange()
	for _, rule := range k.tagged("rules") {
		err = cmp.Or(err, k.checkRule(rule, neighbour))
	}
	for _, word := range k.tagged("needs") {
		if other := neighbour(word); err == nil && !k.isZero() && other.isZero() {
			err = fmt.Errorf("needs %s too, which is missing or empty", other.name)
		}
	}
	for _, check := range k.checks {
		if err == nil {
			err = check()
		}
	}
	return err
}

func (k Key) checkRange() error {
	switch target := k.target.(type) {
	case *string:
		if words := k.tagged("oneof"); words != nil && !slices.Contains(words, strings.ToLower(*target)) {
			return fmt.Errorf("must be one of %q", words)
		}
		if strings.ContainsFunc(*target, unicode.IsControl) {
			return errors.New("must not hold a line break or another control character")
		}
	case *int:
		if least, most := k.bounds(); *target < least || *target > most {
			return fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
	case *time.Duration:
		if least, _ := time.ParseDuration(cmp.Or(k.tag.Get("min"), "1ms")); *target < least {
			return fmt.Errorf("must be at least %s", FormatDuration(least))
		}
	case *TopicLayout:
		if !k.isZero() && slices.ContainsFunc(keysOf(k), func(part Key) bool { return part.checkRange() != nil }) {
			return fmt.Errorf("needs at least 1 partition and from 1 to %d replicas", math.MaxInt16)
		}
	}
	return nil
}

func (k Key) checkRule(rule string, neighbour func(word string) Key) error {
	text, _ := k.value().(string)
	list, _ := k.value().([]string)
	switch rule {
	case "required", "secret": // These matter to reading and to printing.
	case "database":
		return checkDatabaseURL(text)
	case "login":
		if address, _ := neighbour("url").value().(string); text != "" {
			return CheckPasswordFits(address)
		}
	case "service":
		if text == "" {
			return errors.New("is required")
		}
		if !serviceName.MatchString(text) {
			return errors.New("must be at most 128 ASCII letters, digits and characters of . - _ : /, as in loan-calculator")
		}
	case "tls": // Such a setting with TLS off would silently leave connections in the clear.
		if text != "" && neighbour("enabled").isZero() {
			return errors.New("is set, but TLS is off: set kafka.tls.enabled to true, or remove this key")
		}
	case "outlasts": // One index holds sent and skipped rows by age, so a shorter time would walk through the sent ones.
		sent := neighbour("retention")
		least, _ := sent.value().(time.Duration)
		if keep, _ := k.value().(time.Duration); keep > 0 && keep < least {
			return fmt.Errorf("must be 0s, or at least %s, which is %s", sent.name, FormatDuration(least))
		}
	case "sasl":
		return checkLogin(text, neighbour)
	case "issuer":
		return checkTokenURL(text)
	case "ordered": // A zero max is left to its own range, which has the better remedy.
		least, _ := neighbour("min").value().(time.Duration)
		if most, _ := neighbour("max").value().(time.Duration); least > most && most > 0 {
			return fmt.Errorf("min (%s) must not be above max (%s)", FormatDuration(least), FormatDuration(most))
		}
	case "request": // Publish would otherwise accept events that no request can carry.
		const framing = 1024
		limit, _ := k.value().(int)
		if message, _ := neighbour("max_message_bytes").value().(int); limit > 0 && limit < message+framing {
			return fmt.Errorf("must be at least %d above kafka.max_message_bytes (%d): lower that too", framing, message)
		}
	case "listen":
		if _, _, ok := splitAddress(text); !ok && text != "" {
			return errors.New(`must be host:port, as in 127.0.0.1:9464, or ""`)
		}
	case "host":
		if _, _, hasPort := splitAddress(text); hasPort || !hostName.MatchString(text) {
			return errors.New("must be a host name with no scheme or port, as in kafka.internal")
		}
	case "hosts":
		return checkHosts(list)
	case "addresses":
		return checkAddresses(list)
	default:
		return fmt.Errorf("is tagged with the unknown rule %q", rule)
	}
	return nil
}

func checkHosts(hosts []string) error {
	for i, host := range hosts {
		if !hostName.MatchString(host) || strings.Contains(host, ":") {
			return fmt.Errorf("name %d must be a host name with no scheme or port, as in loans.internal", i+1)
		}
	}
	return nil
}

func checkAddresses(addresses []string) error {
	for i, address := range addresses {
		if host, port, ok := splitAddress(address); !ok || host == "" || port == 0 {
			return fmt.Errorf("address %d must be host:port with no scheme, as in localhost:9092", i+1)
		}
	}
	return nil
}

func splitAddress(address string) (host string, port uint64, ok bool) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, false
	}
	port, err = strconv.ParseUint(digits, 10, 16)
	return host, port, err == nil && hostName.MatchString(host)
}
