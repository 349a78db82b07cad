package config

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
)

var (
	// A service's name is sent as ce_source, which must be a URI reference.
	serviceName = regexp.MustCompile(`^[A-Za-z0-9._:/-]{1,128}$`)
	hostName    = regexp.MustCompile(`^[\w.:%-]*$`)
)

func checkService(name string) error {
	if name == "" {
		return errRequired
	}
	if !serviceName.MatchString(name) {
		return errors.New("must be at most 128 ASCII letters, digits and characters of . - _ : /, as in loan-calculator")
	}
	return nil
}

// checkRequestLimit keeps Publish from accepting events that no request can carry.
func checkRequestLimit(k Kafka) error {
	const framing = 1024
	if k.MaxRequestBytes > 0 && k.MaxRequestBytes < k.MaxMessageBytes+framing {
		return fmt.Errorf("must be at least %d above kafka.max_message_bytes (%d): lower that too", framing, k.MaxMessageBytes)
	}
	return nil
}

// checkFetchBytes catches a number that was meant as kilobytes or megabytes.
func checkFetchBytes(n int) error {
	if n > 0 && n < 1024 {
		return errors.New("counts bytes, and must be 0 or at least 1024")
	}
	return nil
}

// checkSkippedRetention refuses a time below that of sent rows. One index holds both
// by age, so pruning would walk through the sent ones.
func checkSkippedRetention(f Forwarder) error {
	if f.SkippedRetention > 0 && f.SkippedRetention < f.Retention {
		return fmt.Errorf("must be 0s, or at least forwarder.retention, which is %s", FormatDuration(f.Retention))
	}
	return nil
}

// checkBackoff leaves a zero Max to its own range, which has the better remedy.
func checkBackoff(b Backoff) error {
	if b.Min > b.Max && b.Max > 0 {
		return fmt.Errorf("min (%s) must not be above max (%s)", FormatDuration(b.Min), FormatDuration(b.Max))
	}
	return nil
}

func checkListen(address string) error {
	if _, _, ok := splitAddress(address); !ok && address != "" {
		return errors.New(`must be host:port, as in 127.0.0.1:9464, or ""`)
	}
	return nil
}

func checkServerName(name string) error {
	if _, _, hasPort := splitAddress(name); hasPort || !hostName.MatchString(name) {
		return errors.New("must be a host name with no scheme or port, as in kafka.internal")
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
