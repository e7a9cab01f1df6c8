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
var ErrEncoding = errors.New("the text does not fit the encoding that it was read in")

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
		return nil, fmt.Errorf("%w, %s", ErrEncoding, charset)
	}
	return text, nil
}

// IsUTF8 lets a caller set aside a charset that was declared for other files too, or before the file was
// saved again. UTF-16 and ISO-2022-JP can be valid UTF-8 as well, but have a NUL or an escape sequence.
func IsUTF8(data []byte) bool {
	return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 && !bytes.Contains(data, []byte("\x1b$"))
}
