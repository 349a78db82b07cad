package requests

import (
	"net/http"
	"slices"
)

// headerChanges is what a handler did to the headers that outer middleware had set. Their own
// values are left out: they belong to one request, as a session cookie or a request id does.
type headerChanges struct {
	// Added holds the handler's own values.
	Added http.Header `json:"headers"`
	// Edited has each header that outer middleware had set and the handler changed.
	Edited map[string]edit `json:"edited,omitempty"`
}

// edit says which of the outer values the handler removed.
type edit struct {
	All       bool  `json:"all,omitempty"`
	Positions []int `json:"positions,omitempty"` // descending
}

func changesBetween(outer, final http.Header) headerChanges {
	changes := headerChanges{Added: final.Clone(), Edited: map[string]edit{}}
	for name, values := range outer {
		var removed []int
		for position, value := range slices.Backward(values) {
			if i := slices.Index(changes.Added[name], value); i >= 0 {
				changes.Added[name] = slices.Delete(changes.Added[name], i, i+1)
			} else {
				removed = append(removed, position)
			}
		}
		if len(removed) == len(values) && len(values) > 0 {
			changes.Edited[name] = edit{All: true}
			continue
		}
		if len(changes.Added[name]) == 0 {
			delete(changes.Added, name)
		}
		if len(removed)+len(changes.Added[name]) > 0 {
			changes.Edited[name] = edit{Positions: removed}
		}
	}
	return changes
}

func (c headerChanges) applyTo(header http.Header) {
	for name, edit := range c.Edited {
		if edit.All {
			delete(header, name)
		}
		for _, position := range edit.Positions {
			if position < len(header[name]) {
				header[name] = slices.Concat(header[name][:position], header[name][position+1:])
			}
		}
	}
	for name, values := range c.Added {
		if _, edited := c.Edited[name]; edited || isList(name) {
			values = slices.Concat(header[name], values)
		}
		header[name] = values
	}
}

// isList decides between adding and replacing where the record cannot: outer middleware has set
// a header for the repeat that it had not set for the first request.
func isList(name string) bool {
	return name == "Set-Cookie" || name == "Vary" || name == "Link"
}
