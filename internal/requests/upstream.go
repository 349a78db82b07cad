package requests

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
)

// upstream is what outer middleware may have taken from a request before it reached the guard:
// a prefix of its path, or its body.
type upstream struct {
	// Hash is of the path that the caller sent, and of the form that a missing body was parsed into.
	Hash []byte `json:"hash"`
	// BodyLost means that some of the body is gone, and that nothing stands in for it.
	BodyLost bool `json:"body_lost,omitempty"`
}

// upstreamOf describes r, of whose body the guard could read so many bytes.
// One loss cannot be noticed: that of the start of a chunked body whose rest is still there.
// A parsed form is hashed whatever its size, since the limit on bodies does not apply to it.
func upstreamOf(r *http.Request, read int) upstream {
	hash := sha256.New()
	sent, err := url.ParseRequestURI(r.RequestURI)
	if err != nil { // a request that no server made
		sent = r.URL
	}
	fmt.Fprintf(hash, "%q\n", sent.Path)

	var files map[string][]*multipart.FileHeader
	if r.MultipartForm != nil {
		files = r.MultipartForm.File
	}
	var lost bool
	switch {
	case int64(read) == r.ContentLength && (read > 0 || len(r.TransferEncoding) == 0):
	case len(r.PostForm) > 0 || len(files) > 0:
		fmt.Fprintln(hash, r.PostForm.Encode()) // a multipart form's values are here too
		lost = writeFiles(hash, files) != nil
	case r.ContentLength <= 0:
		lost = read == 0 // drained or empty: nothing tells which
	case read > 0 && r.Header.Get("Content-Encoding") != "": // the length is of the compressed body
	default:
		lost = int64(read) < r.ContentLength
	}
	return upstream{Hash: hash.Sum(nil), BodyLost: lost}
}

func writeFiles(w io.Writer, files map[string][]*multipart.FileHeader) error {
	for _, field := range slices.Sorted(maps.Keys(files)) {
		for _, file := range files[field] {
			fmt.Fprintf(w, "%q %q %d\n", field, file.Header, file.Size) // the header holds the name and the type
			content, err := file.Open()
			if err != nil {
				return err
			}
			_, err = io.Copy(w, content)
			_ = content.Close()
			if err != nil {
				return err
			}
		}
	}
	return nil
}
