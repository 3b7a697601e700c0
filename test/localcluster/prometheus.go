package localcluster

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// PrometheusRule is a recording rule or an alerting rule. Rules give Prometheus its data sooner than a scrape does.
type PrometheusRule struct {
	Record string            `json:"record,omitempty"`
	Alert  string            `json:"alert,omitempty"`
	Expr   string            `json:"expr"`
	For    string            `json:"for,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
}

// Prometheus is a real Prometheus on loopback.
type Prometheus struct {
	URL     string
	process *exec.Cmd
}

// StartPrometheus returns once Prometheus has evaluated every rule. It keeps its files in dir.
func StartPrometheus(ctx context.Context, dir string, rules ...PrometheusRule) (*Prometheus, error) {
	goMod, err := outputOf("", "go", "env", "GOMOD")
	if err != nil {
		return nil, err
	}
	root := filepath.Dir(goMod)
	if _, err := outputOf(root, filepath.Join(root, "test", "tools.sh"), "prometheus"); err != nil {
		return nil, err
	}
	// The rules of a group are evaluated in order.
	group, err := json.Marshal(append(rules, PrometheusRule{Record: "rules_evaluated", Expr: "vector(1)"}))
	if err != nil {
		return nil, err
	}
	address, err := freeAddress(ctx)
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte("rule_files: [rules.yml]"), 0o600),
		os.WriteFile(filepath.Join(dir, "rules.yml"), []byte("groups: [{name: test, interval: 200ms, rules: "+string(group)+"}]"), 0o600),
	)
	if err != nil {
		return nil, err
	}
	p := &Prometheus{URL: "http://" + address}
	p.process = exec.CommandContext(ctx, filepath.Join(root, ".tools", "bin", "prometheus"),
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	p.process.Dir = dir
	if err := p.process.Start(); err != nil {
		return nil, err
	}
	if err := p.awaitRules(ctx); err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

func (p *Prometheus) awaitRules(ctx context.Context) error {
	client, err := promapi.NewClient(promapi.Config{Address: p.URL})
	if err != nil {
		return err
	}
	return Await(ctx, func() error {
		value, _, err := promv1.NewAPI(client).Query(ctx, "rules_evaluated", time.Time{})
		if vector, _ := value.(model.Vector); err == nil && len(vector) == 0 {
			return errors.New("the rules have not been evaluated")
		}
		return err
	})
}

// Stop ends the process.
func (p *Prometheus) Stop() {
	_ = p.process.Process.Kill() // This fails only if the process has ended.
	_ = p.process.Wait()         // The error only reports the signal.
}
