package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding is text that is not in the encoding that it was read in. A caller adds how
// its user can name the right one.
var ErrEncoding = errors.New("the text is not valid")

// Decode returns data as UTF-8. It is read in the encoding of its byte-order mark, or else
// in charset, or else as UTF-8. The names of charsets are those that browsers know.
func Decode(data []byte, charset string) ([]byte, error) {
	charset = cmp.Or(strings.TrimSpace(charset), "UTF-8")
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return nil, fmt.Errorf("%.40q is no known encoding, as windows-1252, shift_jis and utf-16le are", charset)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	// A decoder reports nothing when it meets bytes that it cannot read. It writes U+FFFD.
	lost := []byte("\uFFFD")
	if err != nil || !utf8.Valid(text) || bytes.Count(text, lost) > bytes.Count(data, lost) {
		return nil, fmt.Errorf("%w %s", ErrEncoding, charset)
	}
	return text, nil
}

// IsUTF8 reports whether data is valid UTF-8 and more than ASCII. It lets a caller set aside
// a charset that was declared for other files too, or before the file was saved again.
func IsUTF8(data []byte) bool { return utf8.Valid(data) && utf8.RuneCount(data) < len(data) }
