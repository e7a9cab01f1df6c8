package blackbox_test

import (
	"testing"

	"delibera/internal/corpus/ingest"
)

func TestMain(m *testing.M) {
	ingest.Main()
	m.Run()
}
