package broker

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lockDir keeps a second broker out of dir, where the two would overwrite each other's records.
func lockDir(dir string) (unlock func(), err error) {
	if dir == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the broker's directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the broker's directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another broker is using %q: stop it, or choose another directory", dir)
	}
	return func() { _ = lock.Close() }, nil
}
