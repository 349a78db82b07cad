package wait

import (
	"errors"
	"fmt"
	"reflect"
)

// contained is an error from users' code. Its methods are users' code too, so none is called
// outside a recover.
type contained struct {
	text string
	err  error
}

func contain(err error) error {
	if err == nil {
		return nil
	}
	if isNilPointer(err) {
		return fmt.Errorf("the function returned a nil %T as its error, which is not nil: return a plain nil for success", err)
	}
	return contained{text: fmt.Sprint(err), err: err} // fmt recovers
}

func (c contained) Error() string { return c.text }

func (c contained) Is(target error) bool {
	defer func() { _ = recover() }()
	return errors.Is(c.err, target)
}

func (c contained) As(target any) bool {
	defer func() { _ = recover() }()
	// A nil pointer deeper in the chain would panic in the hands of whoever asked for it.
	return errors.As(c.err, target) && !isNilPointer(reflect.ValueOf(target).Elem().Interface())
}

func isNilPointer(value any) bool {
	v := reflect.ValueOf(value)
	return v.Kind() == reflect.Pointer && v.IsNil()
}

// Original returns the error that users' code gave to Call, for other code of theirs.
func Original(err error) error {
	if c, isOurs := err.(contained); isOurs { //nolint:errorlint // what wraps it says more than it does
		return c.err
	}
	return err
}
