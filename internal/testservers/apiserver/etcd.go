package apiserver

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// StartEtcd starts an etcd in this process, for a kube-apiserver that needs one which is new
// enough to stream lists. It keeps its data in dir, and serves address until stop is called.
func StartEtcd(dir string) (address string, stop func(), err error) {
	etcd, err := startEtcd(dir)
	if err != nil {
		return "", nil, fmt.Errorf("cannot start etcd: %w", err)
	}
	return "http://" + etcd.Clients[0].Addr().String(), etcd.Close, nil
}

// startEtcd starts a silent, single-member etcd on free loopback ports.
func startEtcd(dir string) (*embed.Etcd, error) {
	freePort := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}

	cfg := embed.NewConfig()
	cfg.Dir = dir
	cfg.ListenClientUrls, cfg.AdvertiseClientUrls = freePort, freePort
	cfg.ListenPeerUrls, cfg.AdvertisePeerUrls = freePort, freePort
	cfg.InitialCluster = cfg.InitialClusterFromName(cfg.Name)
	cfg.EnableGRPCGateway = false
	cfg.UnsafeNoFsync = true // The data is thrown away.
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())

	etcd, err := embed.StartEtcd(cfg)
	if err != nil {
		return nil, err
	}
	select {
	case <-etcd.Server.ReadyNotify():
		return etcd, nil
	case err = <-etcd.Err():
	case <-time.After(time.Minute):
		err = errors.New("not ready after a minute")
	}
	etcd.Close()
	return nil, err
}
