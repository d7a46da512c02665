package transport

import (
	"net/http"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
)

// writeEvent only counts the write. Events are many, and each write changes one, so
// keeping them would only take the room of other objects.
func (x *exchange) writeEvent() (*http.Response, error) {
	request := x.describe()
	if request.Outer != nil {
		return x.next.RoundTrip(x.req) // An adapter further up counts it.
	}
	ctx := adapter.CountOnce(x.ctx)
	resp, err := x.next.RoundTrip(x.req.WithContext(ctx))
	effect := engine.EffectChanged
	if err != nil || !isSuccess(resp) {
		effect = engine.EffectFailed
	}
	adapter.CountSent(ctx, &request, effect, engine.PassedThrough)
	return resp, err
}
