package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (t *tool) versionCommand() *cobra.Command {
	return t.offerJSON(&cobra.Command{
		Use:     "version",
		Short:   "Print this build's version",
		Long:    "Print this build's version: the tag or the commit that Go recorded in it. It needs no --config.",
		Example: "  millrace version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			this := build{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
				this.Version = info.Main.Version
			}
			return report(t, this, func(p *page, b build) { p.row("millrace " + b.Version + " " + b.Go + " " + b.Platform) })
		},
	})
}
