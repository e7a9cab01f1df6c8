package textfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/text/textfile"
)

func TestTextIsReadByItsMarkOrItsDeclaredCharset(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ data, charset, want string }{
		{"café \uFFFD", "", "café \uFFFD"},
		{"\uFEFFcafé", "windows-1252", "café"},
		{"\xff\xfec\x00\xe9\x00", "", "cé"},
		{"\xfe\xff\x00c\x00\xe9", "shift_jis", "cé"},
		{"c\x00\xe9\x00", "UTF-16LE", "cé"},
		{"5 \x80", " Latin1 ", "5 €"},
		{"\x8c\x5f\x96\xf1", "Shift_JIS", "契約"},
	} {
		text, err := textfile.Decode([]byte(c.data), c.charset)
		require.NoError(t, err)
		assert.Equal(t, c.want, string(text))
	}
}

func TestTextThatDoesNotFitItsEncodingIsNeverGuessedAt(t *testing.T) {
	t.Parallel()
	for data, charset := range map[string]string{
		"caf\xe9": "", "\uFEFFcaf\xe9": "", "\uFFFD\xe9": "utf-8", "\xff\xfec\x00d": "", "\xff\xfe\x00\xd8c\x00": "", "\x8c": "shift_jis",
	} {
		_, err := textfile.Decode([]byte(data), charset)
		assert.ErrorIs(t, err, textfile.ErrEncoding, "%q", data)
	}
	_, err := textfile.Decode(nil, "klingon")
	assert.ErrorContains(t, err, `"klingon" is no known encoding`)
}
