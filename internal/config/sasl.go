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
func checkLogin(login SASL) error {
	switch mechanism := strings.ToLower(login.Mechanism); mechanism {
	case "":
		return nil
	case OAuthBearer:
		return checkTokenLogin(login)
	default:
		return checkPasswordLogin(mechanism, login)
	}
}

func checkTokenLogin(login SASL) error {
	switch {
	case login.Username != "":
		return errUnused(OAuthBearer, "username")
	case login.Password != "":
		return errUnused(OAuthBearer, "password")
	case login.PasswordFile != "":
		return errUnused(OAuthBearer, "password_file")
	case login.TokenFile != "" && login.TokenURL != "":
		return errors.New("takes kafka.sasl.token_file or kafka.sasl.token_url, but not both")
	case login.TokenFile == "" && login.TokenURL == "":
		return errors.New("needs kafka.sasl.token_file or kafka.sasl.token_url too; with millrace.WithKafkaToken, leave kafka.sasl out")
	}
	return nil
}

func checkPasswordLogin(mechanism string, login SASL) error {
	switch {
	case login.TokenFile != "":
		return errUnused(mechanism, "token_file")
	case login.TokenURL != "":
		return errUnused(mechanism, "token_url")
	case login.Username == "":
		return errors.New("needs kafka.sasl.username too, which is missing or empty")
	case login.Password != "" && login.PasswordFile != "":
		return errors.New("takes kafka.sasl.password or kafka.sasl.password_file, but not both")
	case login.Password == "" && login.PasswordFile == "":
		return errors.New("needs kafka.sasl.password too, which is missing or empty, or else kafka.sasl.password_file")
	}
	return nil
}

func errUnused(mechanism, word string) error {
	return fmt.Errorf("%s does not use kafka.sasl.%s: remove that key, or change the mechanism", mechanism, word)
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
	if endpoint.Scheme == "http" && !isLoopback(endpoint.Hostname()) {
		return errors.New("must be https unless it is on loopback: http would send the client secret in the clear")
	}
	return nil
}

// CheckCleartext fails if logging in to one of the brokers would put a secret on the network.
func CheckCleartext(tls TLS, login SASL, brokers ...string) error {
	mechanism := strings.ToLower(login.Mechanism)
	if tls.Enabled || login.AllowCleartext || (mechanism != Plain && mechanism != OAuthBearer) {
		return nil
	}
	for _, broker := range brokers {
		if host, _, _ := splitAddress(broker); !isLoopback(host) {
			return fmt.Errorf("%s would send its secret to %s in the clear: set kafka.tls.enabled to true, "+
				"or kafka.sasl.allow_cleartext if the network encrypts by itself", mechanism, broker)
		}
	}
	return nil
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host) // a name gives the zero address
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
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
