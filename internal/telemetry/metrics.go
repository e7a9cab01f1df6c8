package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Metrics serves every metric in Prometheus's format.
func (t *Telemetry) Metrics() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{})
}

// WatchWorker reads a worker's counts at each scrape. Call it once at most.
func (t *Telemetry) WatchWorker(running func() int, reclaims func() int64) {
	t.registry.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "delibera_worker_running", Help: "Runs that this worker is working on.",
		}, func() float64 { return float64(running()) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "delibera_worker_reclaims_total", Help: "Jobs that this worker took over from another.",
		}, func() float64 { return float64(reclaims()) }),
	)
}

// WatchViewers reads the number of viewers at each scrape. Call it once at most.
func (t *Telemetry) WatchViewers(viewers func() int) {
	t.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "delibera_viewers", Help: "Clients that are following a run on this node.",
	}, func() float64 { return float64(viewers()) }))
}
