package server

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// metrics is one node's. No label takes its value from a client.
type metrics struct {
	registry          *prometheus.Registry
	latency           *prometheus.HistogramVec
	errors            *prometheus.CounterVec
	statements, polls prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	return &metrics{
		registry: registry,
		latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tributary_operation_seconds", Help: "Time to run an operation, or to start a subscription.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
		}, []string{"type"}),
		errors:     with.NewCounterVec(prometheus.CounterOpts{Name: "tributary_errors_total", Help: "Errors sent to clients."}, []string{"code"}),
		statements: with.NewCounter(prometheus.CounterOpts{Name: "tributary_sql_statements_total", Help: "SQL statements run for requests, apart from polls."}),
		polls:      with.NewCounter(prometheus.CounterOpts{Name: "tributary_polls_total", Help: "Polls of the change tail."}),
	}
}

// watch exposes the counts that the node's parts keep for themselves.
func (m *metrics) watch(s *Server) {
	with := promauto.With(m.registry)
	counter := func(name, help string, labels prometheus.Labels, read func() int64) {
		with.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(read()) })
	}
	gauge := func(name, help string, labels prometheus.Labels, read func() int64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(read()) })
	}
	for source, reads := range s.resolver.Feeds.Reads {
		counter("tributary_feed_reads_total", "Reads of home feeds, by what served them.", prometheus.Labels{"source": string(source)}, reads.Load)
	}
	for name, cache := range s.resolver.Views.Caches() {
		labels := prometheus.Labels{"cache": name}
		counter("tributary_cache_hits_total", "Keys found in a cache.", labels, func() int64 { return cache.Stats().Hits })
		counter("tributary_cache_misses_total", "Keys loaded from PostgreSQL.", labels, func() int64 { return cache.Stats().Misses })
		gauge("tributary_cache_bytes", "Estimated size of a cache.", labels, func() int64 { return cache.Stats().Bytes })
	}
	counter("tributary_redis_calls_total", "Redis commands run for requests.", nil, s.redis.Calls)
	gauge("tributary_redis_up", "1 while Redis is in use.", nil, func() int64 {
		if s.redis.Up() {
			return 1
		}
		return 0
	})
	gauge("tributary_fanout_lag_blogs", "Blogs that the slowest partition has yet to push.", nil, s.FanOut.Lag)
	gauge("tributary_subscribers", "Open subscriptions.", nil, func() int64 { return int64(s.resolver.Hub.Streams()) })
	m.registry.MustRegister(collectors.NewDBStatsCollector(s.requests.DB, "requests"))
}

// Metrics serves /metrics and /debug/pprof/.
func (s *Server) Metrics() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	// Not pprof.Cmdline, since flags may hold secrets.
	return mux
}

func (s *Server) observe(ctx context.Context, operationType string, took time.Duration, errs gqlerror.List) {
	s.metrics.latency.WithLabelValues(operationType).Observe(took.Seconds())
	var codes []string
	for _, err := range errs {
		code, _ := err.Extensions["code"].(string)
		s.metrics.errors.WithLabelValues(code).Inc()
		codes = append(codes, code)
	}
	if s.log.Enabled(ctx, slog.LevelDebug) {
		s.log.DebugContext(ctx, "operation", "type", operationType, "took", took, "errors", codes)
	}
}

// counted returns a trace that counts statements and passes them to another, which may be nil.
func counted(counter prometheus.Counter, trace func(query string)) func(query string) {
	return func(query string) {
		if counter.Inc(); trace != nil {
			trace(query)
		}
	}
}
