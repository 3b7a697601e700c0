package limit

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// The count is what bounds the memory of decoding, so no spelling of a body may hide values from it.
func FuzzCountValues(f *testing.F) {
	for _, seed := range []string{`[{},{},0]`, `{"a\"":["\\",1,"[,{"],"b":{"c":null}}`, `"\u0022,"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		got := countValues(body)
		if !json.Valid(body) {
			return
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		var count func() int // An empty object or array counts as if it held one value.
		count = func() (values int) {
			opening, _ := decoder.Token()
			if _, nests := opening.(json.Delim); !nests {
				return 0
			}
			for decoder.More() {
				if opening == json.Delim('{') {
					_, _ = decoder.Token()
				}
				values += 1 + count()
			}
			_, _ = decoder.Token()
			return max(values, 1)
		}
		require.Equal(t, count(), got)
	})
}
