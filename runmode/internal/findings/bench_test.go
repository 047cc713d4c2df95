package findings

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// BenchmarkRequest updates a watched ConfigMap of 2 KB in JSON, straight and through
// all that a run puts in the way. It reports the difference of the medians. "make bench" runs it.
func BenchmarkRequest(b *testing.B) {
	history := activity.NewHistory()
	monitor := New("op", false, history, progress.New(io.Discard).Resource(event.KindOperator, "op"))
	proxy, err := apiproxy.Start(b.Context(), apiproxy.Input{
		Config: testenv.Config(b), Observers: []apiproxy.Observer{activity.Recorder{History: history, Listener: monitor}.Observe},
	})
	testenv.Must(b, err)
	defer proxy.Close()
	proxied, err := clientcmd.NewDefaultClientConfig(*proxy.Kubeconfig("op", ""), nil).ClientConfig()
	testenv.Must(b, err)
	straight, through := updater(b, testenv.Config(b)), updater(b, proxied)
	var without, with []time.Duration
	for b.Loop() {
		without, with = append(without, straight()), append(with, through())
	}
	slices.Sort(without)
	slices.Sort(with)
	b.ReportMetric(without[len(without)/2].Seconds()*1000, "straight-ms")
	b.ReportMetric((with[len(with)/2]-without[len(without)/2]).Seconds()*1000, "added-ms")
}

// updater returns a function that times one update, and then waits for its watch event.
func updater(b *testing.B, config *rest.Config) func() time.Duration {
	config.QPS, config.ContentType = -1, runtime.ContentTypeJSON
	maps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default")
	o, err := maps.Create(b.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}, Data: map[string]string{"padding": strings.Repeat("x", 2<<10)},
	}, metav1.CreateOptions{})
	testenv.Must(b, err)
	watch, err := maps.Watch(b.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + o.Name, ResourceVersion: o.ResourceVersion})
	testenv.Must(b, err)
	b.Cleanup(watch.Stop)
	count := 0
	return func() time.Duration {
		count++
		o.Data["count"] = strconv.Itoa(count)
		start := time.Now()
		o, err = maps.Update(b.Context(), o, metav1.UpdateOptions{})
		took := time.Since(start)
		testenv.Must(b, err)
		<-watch.ResultChan()
		return took
	}
}
