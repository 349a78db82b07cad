// Command checker judges the history of a chaos run, and prints its verdict as JSON. It uses only
// the standard library, so no mistake of Millrace's can be repeated here.
//
// It exits with 0 for a clean history, 1 for one with anomalies, and 2 for one that it cannot read.
package main

import (
	"encoding/json"
	"fmt"
	"os"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: checker HISTORY")
		os.Exit(2)
	}
	v, err := judgeFile(os.Args[1])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(v)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "checker:", err)
		os.Exit(2)
	}
	if len(v.Anomalies) > 0 {
		os.Exit(1)
	}
}

func judgeFile(path string) (verdict, error) {
	file, err := os.Open(path)
	if err != nil {
		return verdict{}, err
	}
	defer file.Close()
	h, err := readHistory(file)
	if err != nil {
		return verdict{}, fmt.Errorf("%s: %w", path, err)
	}
	return judge(h), nil
}
