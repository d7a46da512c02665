package faults

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// orders are the places where a program can put a wrapper of its own.
var orders = map[string]func(*rig, transport.WrapperFunc){
	"BeforeWrapConfig": func(r *rig, own transport.WrapperFunc) { r.beneath = own },
	"AfterWrapConfig":  func(r *rig, own transport.WrapperFunc) { r.above = own },
}

func TestAWriteReachesTheClusterThatItsContextNames(t *testing.T) {
	t.Parallel()
	server, err := harness.StartEmbedded()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() }) // The embedded server's Stop cannot fail.
	member := server.New(t)
	route, err := harness.RouteByContext(member.Config)
	if err != nil {
		t.Fatal(err)
	}

	for name, add := range orders {
		t.Run(name, func(t *testing.T) {
			eachCase(t, blindWrites, setup{prepare: func(r *rig) { add(r, route) }}, func(r *rig, write blindWrite) {
				inMember := r.named()
				r.must(member.Client.Create(r.ctx, inMember))
				r.settle(write)
				r.read()

				got := r.named()
				r.must(write.send(harness.ToMember(r.ctx), r.c, got))
				r.must(member.Client.Get(r.ctx, r.key, inMember))
				if write.number(inMember) != 3 {
					r.t.Error("The member does not have the write")
				}
				if got.UID != inMember.UID {
					r.t.Error("The caller did not get the member's object")
				}

				// Nor does what the member has accepted prove anything about the hub.
				write.drift(r)
				r.must(write.send(r.ctx, r.c, r.read()))
				r.expectRepaired(write)
			})
		})
	}
}

// The server has no shards, so a wrapper turns the shard into a selector of the object's name.
func TestAStoppedWatchIsNotStoodInForByAnotherShard(t *testing.T) {
	toFieldSelector := intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
		query := req.URL.Query()
		if shard := query.Get("shardSelector") + query.Get("partition") + req.Header.Get("X-Shard"); shard != "" {
			query.Del("shardSelector")
			query.Set("fieldSelector", "metadata.name="+shard)
			req = req.Clone(req.Context())
			req.URL.RawQuery = query.Encode()
		}
		return next.RoundTrip(req)
	})
	cases := map[string]func(req *http.Request, shard string){
		"ShardSelector":    func(req *http.Request, shard string) { req.URL.RawQuery += "&shardSelector=" + shard },
		"UnknownParameter": func(req *http.Request, shard string) { req.URL.RawQuery += "&partition=" + shard },
		"Header":           func(req *http.Request, shard string) { req.Header.Set("X-Shard", shard) },
	}
	s := setup{ways: []way{wrapConfig}, noWatch: true, prepare: func(r *rig) { r.beneath = toFieldSelector }}
	eachCase(t, cases, s, func(r *rig, choose func(*http.Request, string)) {
		write := blindWrites["StatusPatch"]
		r.CreateWidget("b")
		// Informers start together, so both lists come before both watches.
		own := r.listShard(func(req *http.Request) { choose(req, r.key.Name) })
		other := r.listShard(func(req *http.Request) { choose(req, "b") })
		stop := own.watch()
		other.watch()
		r.must(write.send(r.ctx, r.c, r.named()))
		r.eventually("the watch to deliver the write", own.delivered.Load)
		repeat(func() { r.must(write.send(r.ctx, r.c, r.named())) })

		stop()
		write.drift(r)
		r.must(write.send(r.ctx, r.c, r.named()))
		r.expectRepaired(write)
	})
}

// A shard is an informer of some Widgets, which is written out so that it can adjust its requests.
type shard struct {
	*rig
	choose    func(*http.Request)
	version   string
	delivered atomic.Bool
}

func (s *shard) get(ctx context.Context, query string) io.ReadCloser {
	host := strings.TrimSuffix(s.Config.Host, "/")
	url := fmt.Sprintf("%s/apis/%s/namespaces/%s/widgets?%s", host, harness.WidgetGVK.GroupVersion(), s.Namespace, query)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	s.must(err)
	s.choose(req)
	resp, err := s.mgr.GetHTTPClient().Do(req)
	s.must(err)
	if resp.StatusCode != http.StatusOK {
		s.t.Fatalf("GET %s: %s", url, resp.Status)
	}
	return resp.Body
}

func (r *rig) listShard(choose func(*http.Request)) *shard {
	s := &shard{rig: r, choose: choose}
	body := s.get(r.ctx, "limit=500")
	data, err := io.ReadAll(body)
	r.must(err)
	r.must(body.Close())
	var list harness.WidgetList
	r.must(json.Unmarshal(data, &list))
	s.version = list.ResourceVersion
	return s
}

// watch follows the list until stop is called or the test ends.
func (s *shard) watch() (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	body := s.get(ctx, "watch=true&resourceVersion="+s.version)
	var reading sync.WaitGroup
	reading.Go(func() {
		for events := bufio.NewScanner(body); events.Scan(); {
			s.delivered.Store(true)
		}
		_ = body.Close() // The request is cancelled already.
	})
	stop = func() {
		cancel()
		reading.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

// The first tenant will hear of the drift. The second has no informer, and never will.
func TestOneTenantsWatchDoesNotCountForAnother(t *testing.T) {
	eachCase(t, blindWrites, setup{ways: []way{wrapConfig}}, func(r *rig, write blindWrite) {
		cfg := rest.CopyConfig(r.Config)
		cfg.Wrap(intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
			req = req.Clone(req.Context())
			req.Header.Set("X-Tenant", "second")
			return next.RoundTrip(req)
		}))
		second, err := client.New(cfg, client.Options{Scheme: r.Scheme, Mapper: r.Mapper, FieldOwner: fieldManager})
		r.must(err)
		repeat(func() {
			r.must(write.send(r.ctx, second, r.named()))
			r.read()
		})

		r.stall()
		write.drift(r)
		r.must(write.send(r.ctx, second, r.named()))
		r.expectRepaired(write)
	})
}
