package transport

import (
	"mime"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// mediaTypeOf returns the type of a body, or "" if it is compressed or the header is malformed.
func mediaTypeOf(header http.Header) string {
	if header.Get("Content-Encoding") != "" {
		return ""
	}
	mediaType, _, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil {
		return ""
	}
	return mediaType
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

// choicesOf parses the Accept header as the API server does, the preferred choice first.
func choicesOf(header http.Header) []goautoneg.Accept {
	return goautoneg.ParseAccept(header.Get("Accept"))
}

// responseType returns the type in which a request may be answered from a copy that is
// stored in storedType, or "". Protobuf can be turned into JSON, but not the other way round.
func responseType(header http.Header, storedType string) string {
	if header.Get("Accept") == "" {
		return runtime.ContentTypeJSON
	}
	for _, choice := range choicesOf(header) {
		if choice.Params["as"] != "" {
			return "" // It asks for a table, or for metadata.
		}
		switch choice.Type + "/" + choice.SubType {
		case runtime.ContentTypeJSON, "application/*", "*/*":
			return runtime.ContentTypeJSON
		case storedType:
			return storedType
		case runtime.ContentTypeProtobuf, runtime.ContentTypeCBOR:
			// Servers lack these for some kinds, so the client is ready for its next choice.
		default:
			return ""
		}
	}
	return ""
}

// viewOf returns a digest of the Accept header's parameters that may change an object's
// content, such as drop=metadata.managedFields. It is 0 if there are none.
func viewOf(header http.Header) jsontree.Digest {
	if !strings.Contains(header.Get("Accept"), ";") {
		return 0
	}
	var view jsontree.Digest
	for _, choice := range choicesOf(header) {
		for name, value := range choice.Params {
			switch name {
			case "as", "g", "v": // The response then has another kind.
			case "charset", "pretty", "stream":
			default:
				view += hashValues(name, value)
			}
		}
	}
	return view
}

// wantsOtherKind reports whether a request prefers a table, or metadata, to whole objects.
func wantsOtherKind(header http.Header) bool {
	choices := choicesOf(header)
	return len(choices) > 0 && choices[0].Params["as"] != ""
}
