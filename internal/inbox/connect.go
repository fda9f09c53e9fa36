package inbox

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// Mode is how a Redis deployment is laid out.
type Mode string

// The layouts.
const (
	Single   Mode = "single"
	Sentinel Mode = "sentinel"
	Cluster  Mode = "cluster"
)

// noRetries turns off go-redis's own, since PostgreSQL answers sooner than they would.
const noRetries = -1

// resp2 has no push messages, which go-redis would look for with a system call around each pipeline.
const resp2 = 2

// errBadURL stands in for the parser's message, which may quote the password.
var errBadURL = errors.New("REDIS_URL is not valid; expected redis://:PASSWORD@HOST:PORT, " +
	"with further nodes as ?addr=HOST:PORT and, for Sentinel, &master_name=NAME")

// go-redis would print a line for each failed dial. The store logs an outage once.
func init() { logging.Disable() }

func connect(config Config) (redis.UniversalClient, error) {
	switch config.Mode {
	case Cluster:
		options, err := redis.ParseClusterURL(config.URL)
		if err != nil {
			return nil, errBadURL
		}
		options.ContextTimeoutEnabled, options.MaxRetries, options.DialTimeout, options.Protocol = true, noRetries, config.Timeout, resp2
		return redis.NewClusterClient(options), nil
	case Sentinel:
		options, err := redis.ParseFailoverURL(config.URL)
		if err != nil || options.MasterName == "" {
			return nil, errBadURL
		}
		options.ContextTimeoutEnabled, options.MaxRetries, options.DialTimeout, options.Protocol = true, noRetries, config.Timeout, resp2
		return redis.NewFailoverClient(options), nil
	default:
		options, err := redis.ParseURL(config.URL)
		if err != nil {
			return nil, errBadURL
		}
		options.ContextTimeoutEnabled, options.MaxRetries, options.DialTimeout, options.Protocol = true, noRetries, config.Timeout, resp2
		return redis.NewClient(options), nil
	}
}

// eachMaster runs work on a cluster's masters at once, or on the only one.
func eachMaster(ctx context.Context, client redis.UniversalClient, work func(context.Context, redis.UniversalClient) error) error {
	cluster, ok := client.(*redis.ClusterClient)
	if !ok {
		return work(ctx, client)
	}
	return cluster.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error { return work(ctx, master) })
}
