package transport

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// peek reads up to limit bytes of body. It returns them if that was all of it, and
// in any case a body that yields what the original would have, errors included.
func peek(body io.ReadCloser, length int64, limit int) (whole []byte, again io.ReadCloser) {
	if body == nil || length > int64(limit) {
		return nil, body
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(length, 4096)+bytes.MinRead))
	_, err := buffer.ReadFrom(io.LimitReader(body, int64(limit)+1))
	var rest io.Reader = body
	if err != nil {
		rest = failingReader{err}
	} else if buffer.Len() <= limit {
		whole, rest = buffer.Bytes(), http.NoBody
	}
	return whole, struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(buffer.Bytes()), rest), body}
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// mediaTypeOf returns the type of a body, or "" if it is compressed.
func mediaTypeOf(header http.Header) string {
	if header.Get("Content-Encoding") != "" {
		return ""
	}
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.TrimSpace(mediaType)
}

// formatOf returns nil for a body that this package cannot read.
func formatOf(header http.Header) format {
	switch mediaTypeOf(header) {
	case runtime.ContentTypeJSON:
		return jsonFormat{}
	case runtime.ContentTypeProtobuf:
		return protobufFormat{}
	default:
		return nil
	}
}

// responseType returns the type in which a request may be answered from a copy that is
// stored in storedType, or "". Protobuf can be turned into JSON, but not the other way round.
func responseType(header http.Header, storedType string) string {
	accept := strings.Join(header.Values("Accept"), ",")
	if accept == "" {
		return runtime.ContentTypeJSON
	}
	for choice := range strings.SplitSeq(accept, ",") {
		switch name, params, err := mime.ParseMediaType(choice); {
		case err != nil || len(params) > 0:
			return "" // It asks for a table, for metadata, or for something else.
		case name == runtime.ContentTypeJSON || name == "*/*":
			return runtime.ContentTypeJSON
		case name == storedType:
			return storedType
		case name != runtime.ContentTypeProtobuf:
			return "" // The server takes the first choice that it can serve.
		}
	}
	return ""
}
