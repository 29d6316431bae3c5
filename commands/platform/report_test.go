package platform_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/rig"
)

func BenchmarkClassifyingTextsThatAllDiffer(b *testing.B) {
	const refusal = "Error: instance worker-%012x (operation-%d-5f3a) failed: Quota 'N2_CPUS' exceeded.  Limit: 256.0 in region us-central1."
	var trace strings.Builder
	for i := range 43 {
		fmt.Fprintf(&trace, "\n    at Provider.step%d (/app/services/provisioner/src/providers/example.js:%[1]d:17)", i)
	}
	for name, tail := range map[string]string{"short": "", "with a stack trace": trace.String()} {
		b.Run(name, func(b *testing.B) {
			c := platform.Classifier{Platforms: rig.Platforms(nil)}
			for i := 0; b.Loop(); i++ {
				e := c.Event(platform.Report{Subject: "ml/cpu-32", Text: fmt.Sprintf(refusal, i*7919, 1700000000000+i) + tail})
				if e.Limit == nil {
					b.Fatalf("it is read as %+v", e)
				}
			}
		})
	}
}
