package masking

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"strings"
	"sync"
)

const (
	gzipMagic      = "H4sI" // in base64
	gzipMaskPrefix = "<gzip-"

	// maxExpansion keeps the work linear in the length of the message. Prose shrinks to a third or so.
	maxExpansion = 32
)

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// findGzip handles a message that was compressed and put in base64, as Terraform-based providers do with long ones.
// The blob holds the cause as well as the noise, so its mask carries a fingerprint of the cleaned text inside.
func findGzip(sc *scanner) match {
	if !strings.HasPrefix(sc.token, gzipMagic) {
		return match{}
	}
	data := skipAll(sc.s, sc.start, alnum|base64Mark)
	end := skipOne(sc.s, data, "==", "=")
	if sc.unpacked {
		return keep(end)
	}
	text, ok := gunzip(sc.s[sc.start:data])
	if !ok {
		return keep(end)
	}
	sum := sha256.Sum256([]byte(sc.cleaner.settle(text, true, false, nil)))
	// Letters alone, so that no rule takes the fingerprint for an id.
	fingerprint := make([]byte, 12)
	for i := range fingerprint {
		fingerprint[i] = 'a' + sum[i]%26
	}
	sc.ownMask = gzipMaskPrefix + string(fingerprint) + ">"
	return mask(sc.start, end)
}

func gunzip(encoded string) (text string, ok bool) {
	const minLen = 28 // gzip's header and trailer
	if len(encoded) < minLen {
		return "", false
	}
	packed, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return "", false
	}
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if r.Reset(bytes.NewReader(packed)) != nil {
		return "", false
	}
	limit := maxExpansion * len(encoded)
	plain := bytes.NewBuffer(make([]byte, 0, bytes.MinRead+2*len(encoded)))
	_, err = plain.ReadFrom(io.LimitReader(r, int64(limit)))
	return plain.String(), err == nil && plain.Len() < limit
}
