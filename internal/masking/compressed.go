package masking

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"strings"
	"sync"

	"github.com/statusquo/statusquo/internal/masking/rules"
)

// fingerprint completes the masks of the compressed blobs among matches, and drops those that cannot be read. A blob
// holds the cause as well as the noise, so its mask carries a hash of the cleaned text inside.
func (c *Cleaner) fingerprint(s string, matches []rules.Match, m mode) []rules.Match {
	kept := matches[:0]
	for _, match := range matches {
		if match.Rule == rules.Compressed {
			if m.unpacked {
				continue
			}
			text, ok := gunzip(s[match.Start:match.End])
			if !ok {
				continue
			}
			sum := sha256.Sum256([]byte(c.clean(text, mode{certain: m.certain, unpacked: true}, nil)))
			letters := sum[:12]
			for i, b := range letters {
				letters[i] = 'a' + b%26
			}
			match.Mask += string(letters) + ">"
		}
		kept = append(kept, match)
	}
	return kept
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func gunzip(encoded string) (text string, ok bool) {
	const (
		minLen       = 28 // gzip's header and trailer
		maxExpansion = 32 // keeps the work linear in the length of the message; prose shrinks to a third or so
	)
	if len(encoded) < minLen {
		return "", false
	}
	packed, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return "", false
	}
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if r.Reset(bytes.NewReader(packed)) != nil {
		return "", false
	}
	limit := maxExpansion * len(encoded)
	plain, err := io.ReadAll(io.LimitReader(r, int64(limit)))
	return string(plain), err == nil && len(plain) < limit
}
