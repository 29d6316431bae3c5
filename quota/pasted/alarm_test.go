package pasted_test

import (
	"testing"

	"github.com/quotabot/quotabot/quota/pasted"
)

func TestAnAlarmsLevel(t *testing.T) {
	for text, want := range map[string]pasted.Level{
		"KubeQuotaAlmostFull: Namespace quota is going to be full. Namespace a is using 92.5% of its cpu quota.": pasted.Near,
		"KubeQuotaFullyUsed: Namespace a is using 100% of its cpu quota.":                                        pasted.Full,
		"KubeQuotaExceeded: Namespace a is using 120% of its cpu quota. (severity warning)":                      pasted.Full,
		"QuotaExceeded: use has exceeded 75 percent":                                                             pasted.Near,
		"Quota: above 80%, now at 100%":                                                                          pasted.Full,
		"Quota: 0% left":                                                                                         pasted.Full,
		"Quota: only 10% remaining":                                                                              pasted.Near,
		"QuotaReached: 1,536 of 2,048 in use":                                                                    pasted.Near,
		"Quota: 256/256":                                                                                         pasted.Full,
		"QuotaNearlyExhausted:":                                                                                  pasted.Near,
		"QuotaExceeded: (severity warning)":                                                                      pasted.Full,
		"QuotaUsageHigh:":                                                                                        pasted.Near,
		"Quota: (severity warning)":                                                                              pasted.Near,
		"Quota: see the runbook":                                                                                 pasted.Unsaid,
	} {
		if got := pasted.AlarmLevel(text); got != want {
			t.Errorf("%s: level %d, want %d", text, got, want)
		}
	}
}
