package main

import (
	"encoding/json"
	"fmt"
	"os"
)

// runResult is the file that -json writes and -chart reads.
type runResult struct {
	Machine string  `json:"machine"`
	Scale   float64 `json:"scale"`
	// Standard is whether the figures are those that the targets speak of.
	Standard  bool             `json:"standard"`
	Workloads []workloadResult `json:"workloads"`
}

type workloadResult struct {
	Name       string            `json:"name"`
	About      string            `json:"about"`
	Servers    string            `json:"servers"`
	Method     string            `json:"method"`
	Drain      bool              `json:"drain"`
	Rounds     int               `json:"rounds"`
	Seconds    float64           `json:"seconds"`
	Contenders []contenderResult `json:"contenders"`
	Targets    []string          `json:"targets"`
}

type contenderResult struct {
	Name    string            `json:"name"`
	Work    string            `json:"work"`
	Figures map[string]spread `json:"figures"` // by heading
}

func (w workload) result(results map[string]samples) workloadResult {
	shown := w.shown()
	r := workloadResult{Name: w.name, About: w.about, Method: shown.note, Drain: w.layout.figures == nil}
	for _, e := range w.entries {
		figures := map[string]spread{}
		for _, f := range shown.figures {
			figures[f.heading] = results[e.name].spread(f.of)
		}
		r.Rounds = len(results[e.name])
		r.Contenders = append(r.Contenders, contenderResult{Name: e.name, Work: e.about, Figures: figures})
	}
	for _, judge := range targetsOf(w.name) {
		r.Targets = append(r.Targets, judge(results))
	}
	return r
}

// save does nothing if no file was asked for.
func (r runResult) save(file string) error {
	if file == "" {
		return nil
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o600)
}

func loadResult(file string) (r runResult, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s was not written by -json: %w", file, err)
	}
	return r, nil
}
