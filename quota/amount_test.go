package quota_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/fixtures/seeded"

	"github.com/quotabot/quotabot/quota"
)

func TestMain(m *testing.M) { seeded.Main(m, 500) }

func TestParseReadsSizesAsPeopleMeanThem(t *testing.T) {
	for unit, cases := range map[quota.Unit]map[string]quota.Amount{
		quota.Bytes: {
			"12G": 12 * quota.GiB, "12 GB": 12 * quota.GiB, "12gb": 12 * quota.GiB, "12Gi": 12 * quota.GiB, "12 GiB": 12 * quota.GiB,
			"5.5g": 5632 * quota.MiB, "512M": 512 * quota.MiB, "512mb": 512 * quota.MiB, "0.1Gi": 103 * quota.MiB, "1T": quota.TiB,
		},
		quota.Millicores: {"2": 2000, "0.5": 500, "250m": 250, "4 cores": 4000},
		quota.Count:      {"20": 20, "20.0": 20},
	} {
		for text, want := range cases {
			if got, err := unit.Parse(text); got != want || err != nil {
				t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
			}
		}
	}
}

func TestParseNamesTheFaultAndTheNextStep(t *testing.T) {
	for _, c := range []struct {
		unit       quota.Unit
		text, want string
	}{
		{quota.Bytes, "12m", "write 12Mi for megabytes or 12Gi"},
		{quota.Bytes, "12", "no unit; write 12Gi"},
		{quota.Bytes, "-1", "not above zero"},
		{quota.Bytes, "0Gi", "not above zero"},
		{quota.Bytes, "1,5Gi", "not an amount"},
		{quota.Bytes, "", "not an amount"},
		{quota.Bytes, "12 cores", "unit that does not fit"},
		{quota.Bytes, "99999999999Ti", "too large"},
		{quota.Count, "1.5", "fraction"},
		{quota.Millicores, "0.0001", "fraction"},
	} {
		if _, err := c.unit.Parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Parse(%q) gave %v; want %q in it", c.text, err, c.want)
		}
	}
}

func TestALiteralReadsBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]quota.Unit{quota.Bytes, quota.Millicores, quota.Count}).Draw(t, "unit")
		want := amount(t, 1, 1<<20) * unit.Step()
		if got, err := unit.Parse(unit.Literal(want)); got != want || err != nil {
			t.Fatalf("%d was written %q, and read as %d, %v", want, unit.Literal(want), got, err)
		}
	})
}

func TestSumsSaturate(t *testing.T) {
	if got := quota.MaxAmount.Times(quota.MaxAmount).Plus(quota.MaxAmount); got != quota.MaxAmount {
		t.Errorf("got %d", got)
	}
}

func amount(t *rapid.T, least, most int) quota.Amount {
	return quota.Amount(rapid.IntRange(least, most).Draw(t, "amount"))
}

func FuzzAnAmountIsWithinBounds(f *testing.F) {
	for _, seed := range []string{"12Gi", "1.5 GB", "500m", "1e3", "2,000", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, r := range []quota.Resource{quota.Memory, quota.CPU, "CPUS"} {
			if amount, err := r.Unit().Parse(text); err == nil && (amount < 0 || amount > quota.MaxAmount) {
				t.Errorf("%q is %d of %s", text, amount, r)
			}
		}
	})
}
