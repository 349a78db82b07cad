package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"unicode/utf8"
)

const maxBodyBytes = 16 << 10

// Limit refuses an oversize body as Body does, before middleware in next can buffer it.
func Limit(log *slog.Logger, next http.Handler) http.Handler {
	return Handler(log, func(w http.ResponseWriter, r *http.Request) error {
		body, err := readBody(w, r)
		if err != nil {
			return err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
		return nil
	})
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		problem := invalid("body", fmt.Sprintf("must be at most %d bytes", maxBodyBytes))
		problem.Status = http.StatusRequestEntityTooLarge
		return nil, problem
	} else if err != nil {
		return nil, invalid("body", "did not arrive whole")
	}
	return body, nil
}

// Body returns the members of r's body, which must be one JSON object of at most 16 KiB.
func Body(w http.ResponseWriter, r *http.Request) (*Input, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(body) {
		return nil, invalid("body", "must be UTF-8")
	}
	var object json.RawMessage
	if err := json.Unmarshal(body, &object); err != nil {
		return nil, invalid("body", "is not valid JSON: "+err.Error())
	}
	return members(object)
}

// members walks valid JSON. Decoding into a struct would let "AMOUNT", or a second "amount",
// silently replace the first.
func members(object json.RawMessage) (*Input, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, invalid("body", "must be a JSON object")
	}
	in := &Input{unread: map[string]value{}}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var member value
		if err := decoder.Decode(&member); err != nil {
			return nil, err
		}
		if err := in.add(fmt.Sprint(name), member); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func (v *value) UnmarshalJSON(raw []byte) error {
	switch first := raw[0]; {
	case first == '"':
		v.kind = kindText
		return json.Unmarshal(raw, &v.text)
	case first == '-', '0' <= first && first <= '9':
		*v = value{string(raw), kindNumber}
	case first == 't', first == 'f':
		*v = value{string(raw), kindBool}
	default:
		v.kind = kindOther
	}
	return nil
}
