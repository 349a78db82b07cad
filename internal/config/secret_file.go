package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
)

// maxSecretBytes leaves room for a cloud's token, and stops at a file that was named by mistake.
const maxSecretBytes = 64 << 10

// readSecret returns the one line of a file, without what editors add to it. Spaces are kept.
func readSecret(path, kind string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		// The path is left out, since it may be the secret itself, put under the wrong key.
		return "", fmt.Errorf("cannot open the file: %w", errors.Unwrap(err))
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSecretBytes+1))
	if err != nil {
		return "", err
	}
	secret := strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n")
	if secret == "" || len(text) > maxSecretBytes || strings.ContainsFunc(secret, unicode.IsControl) {
		return "", fmt.Errorf("%s must hold the %s alone, on one line, in UTF-8", path, kind)
	}
	return secret, nil
}
