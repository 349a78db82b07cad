// Package examples holds tested programs that use Millrace with other libraries. It is a module
// of its own, so that those libraries stay out of Millrace's.
package examples
