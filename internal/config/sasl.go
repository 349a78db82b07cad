package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// checkLogin requires exactly one credential, of the kind that the mechanism takes.
func checkLogin(mechanism string, neighbour func(word string) Key) error {
	if mechanism == "" {
		return nil
	}
	byToken := strings.EqualFold(mechanism, OAuthBearer)
	one, other, unused := "password", "password_file", []string{"token_file", "token_url"}
	if byToken {
		one, other, unused = "token_file", "token_url", []string{"username", "password", "password_file"}
	}
	given := func(word string) bool { return !neighbour(word).isZero() }
	for _, word := range unused {
		if given(word) {
			return fmt.Errorf("%s does not use kafka.sasl.%s: remove that key, or change the mechanism", strings.ToLower(mechanism), word)
		}
	}
	switch {
	case !byToken && !given("username"):
		return errors.New("needs kafka.sasl.username too, which is missing or empty")
	case given(one) && given(other):
		return fmt.Errorf("takes kafka.sasl.%s or kafka.sasl.%s, but not both", one, other)
	case given(one) || given(other):
		return nil
	case byToken:
		return errors.New("needs kafka.sasl.token_file or kafka.sasl.token_url too; with millrace.WithKafkaToken, leave kafka.sasl out")
	}
	return errors.New("needs kafka.sasl.password too, which is missing or empty, or else kafka.sasl.password_file")
}

func checkTokenURL(text string) error {
	if text == "" {
		return nil
	}
	endpoint, err := url.Parse(text)
	if err != nil || endpoint.Hostname() == "" || (endpoint.Scheme != "https" && endpoint.Scheme != "http") {
		return errors.New("must be a URL, as in https://login.example.com/oauth2/token")
	}
	if endpoint.User != nil || endpoint.Query().Has("client_secret") {
		return errors.New("must hold no credentials: set kafka.sasl.client_id and kafka.sasl.client_secret")
	}
	ip, _ := netip.ParseAddr(endpoint.Hostname()) // a name gives the zero address
	if endpoint.Scheme == "http" && !ip.IsLoopback() && !strings.EqualFold(endpoint.Hostname(), "localhost") {
		return errors.New("must be https unless it is on loopback: http would send the client secret in the clear")
	}
	return nil
}

// LoadSASLPassword returns the password as it is now. Its error is an *Error.
func LoadSASLPassword(login SASL) (string, error) {
	if login.PasswordFile == "" {
		return login.Password, nil
	}
	return readLoginFile("password", login.PasswordFile)
}

// LoadSASLToken returns what the token file holds now, or "" if there is none. Its error is an *Error.
func LoadSASLToken(login SASL) (string, error) {
	if login.TokenFile == "" {
		return "", nil
	}
	return readLoginFile("token", login.TokenFile)
}

func readLoginFile(kind, path string) (string, error) {
	secret, err := readSecret(path, kind)
	if err != nil {
		return "", &Error{Key: "kafka.sasl." + kind + "_file", Err: err}
	}
	return secret, nil
}

func checkLoginFiles(login SASL) error {
	_, badPassword := LoadSASLPassword(login)
	_, badToken := LoadSASLToken(login)
	return cmp.Or(badPassword, badToken)
}
