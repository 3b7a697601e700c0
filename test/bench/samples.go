package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// samples holds a value from each round for each figure, in the order of their first measurement.
type samples struct {
	figures []string
	values  map[string][]float64
}

func (s *samples) add(figure string, value float64) {
	if s.values == nil {
		s.values = map[string][]float64{}
	}
	if s.values[figure] == nil {
		s.figures = append(s.figures, figure)
	}
	s.values[figure] = append(s.values[figure], value)
}

func median(values []float64) float64 { return percentile(values, 50) }

func percentile(values []float64, percent int) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)*percent/100]
}

// printTable writes Markdown: the median of the rounds, and their range.
func printTable(small, large *samples) {
	cell := func(values []float64) string {
		return fmt.Sprintf("%.3g (%.3g to %.3g)", median(values), slices.Min(values), slices.Max(values))
	}
	fmt.Println("| Figure | A tenth | Full size | Growth |\n|---|---|---|---|")
	for _, figure := range small.figures {
		inSmall := small.values[figure]
		inLarge := large.values[figure]
		if len(inLarge) == 0 {
			continue // The run failed before it reached the full size.
		}
		growth := ""
		if median(inSmall) > 0 {
			growth = fmt.Sprintf("%.1f×", median(inLarge)/median(inSmall))
		}
		fmt.Printf("| %s | %s | %s | %s |\n", figure, cell(inSmall), cell(inLarge), growth)
	}
}

// residentMiB reads VmRSS (now) or VmHWM (the peak) of a running process.
func residentMiB(process *os.Process, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	if err != nil {
		return 0, err
	}
	var kibibytes float64
	_, value, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(value, &kibibytes)
	return kibibytes / 1024, err
}
