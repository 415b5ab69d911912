package metrics_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/metrics"
)

func Example() {
	srv, err := netserver.New(message.NewSchema(), netserver.Config{})
	if err != nil {
		log.Panic(err)
	}
	defer srv.Close()
	mux := http.NewServeMux()

	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector(srv, "lobby"))
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	if err := srv.Tick(nil); err != nil {
		log.Panic(err)
	}
	scrape := httptest.NewRecorder()
	mux.ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(scrape.Body.String()) {
		if strings.HasPrefix(line, "kagami_ticks_total") {
			fmt.Print(line)
		}
	}
	// Output: kagami_ticks_total{server="lobby"} 1
}
