//go:build live

package classad_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

const (
	myAd     = `[ Memory = 2048; Name = "slot1@node1"; Load = 0.5; Busy = true; Wants = TARGET.Asked * 2; Both = 1; Tags = "a, B c"; Sizes = {1, 2.5} ]`
	targetAd = `[ Asked = 1000; Both = 2; Back = TARGET.Memory + Both; Owner = "Ana" ]`
)

var (
	leaves = strings.Fields(`0 1 2 3 7 128 (-1) (-5) 0.0 1.0 2.5 (-0.5) 1e3 true false undefined error "" "a" "A" "b" "12" "2.5" "a,b" "true" "9.1" "10.0.2"
		Memory name Load Busy Wants Both Tags NoSuch Asked Back Owner MY.Both TARGET.Both MY.Asked TARGET.Memory TARGET.Back`)
	forms = strings.Split("(%)|(%)|!%|-(%)|~%|% + %|% - %|% * %|% / %|% %% %|% < %|% <= %|% > %|% >= %|% == %|% != %|% =?= %|% =!= %|% is %|% isnt %|"+
		"% && %|% && %|% ¦¦ %|% ¦¦ %|% & %|% ^ %|% ¦ %|% << 2|% >> 1|(% ? % : %)|(% ?: %)|{%, %}[%]|Sizes[%]|ifThenElse(%, %, %)|"+
		"isUndefined(%)|isError(%)|isBoolean(%)|isInteger(%)|isReal(%)|isString(%)|int(%)|real(%)|string(%)|bool(%)|floor(%)|ceiling(%)|round(%)|pow(%, %)|"+
		"quantize(%, %)|quantize(%, {%, %})|min({%, %})|max({%, %})|max(%)|sum({%, %})|avg({%, %})|size(%)|member(%, {%, %})|member(%, %)|identicalMember(%, {%, %})|"+
		`strcat(%, %)|substr(%, %)|substr("abcdef", %, %)|toUpper(%)|toLower(%)|strcmp(%, %)|stricmp(%, %)|size(split(%))|splitUserName(%)[0]|splitSlotName(%)[1]|`+
		`stringListMember(%, %)|stringListIMember(%, Tags)|stringListMember(%, %, %)|stringListSize(%)|stringListsIntersect(%, %)|regexp(%, %)|regexp("^a", %, "i")|`+
		`stringList_regexpMember("^[aB]", %)|versionGE(%, "9.10")|versionLT("9.1", %)|countMatches(Load > 0 && x == %, {[x = 1], [x = 2]})`, "|")
)

func randomExpression(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(5) == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	var text strings.Builder
	for _, r := range strings.NewReplacer("%%", "٪", "¦", "|").Replace(forms[random.IntN(len(forms))]) {
		switch r {
		case '%':
			text.WriteString(randomExpression(random, depth-1))
		case '٪':
			text.WriteByte('%')
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

func parsedAd(t *testing.T, text string) (ad *classad.Ad) {
	for attribute := range strings.SplitSeq(strings.Trim(text, "[ ]"), "; ") {
		name, value, _ := strings.Cut(attribute, " = ")
		e, err := classad.Parse(value)
		if err != nil {
			t.Fatal(err)
		}
		ad = ad.WithExpr(name, e)
	}
	return ad
}

func TestTheRealEvaluatorAgrees(t *testing.T) {
	const batches, each = 20, 1000
	seed, _ := strconv.ParseUint(os.Getenv("QUOTABOT_FIRST_SEED"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 7)) //nolint:gosec // seeded
	dir, my, target := t.TempDir(), parsedAd(t, myAd), parsedAd(t, targetAd)
	for name, text := range map[string]string{"my": myAd, "target": targetAd} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	kinds, wrong := map[classad.Kind]int{}, 0
	for range batches {
		texts := make([]string, each)
		for i := range texts {
			texts[i] = "(" + randomExpression(random, 1+i%3) + ")" // which no flag or assignment starts with
		}
		command := exec.CommandContext(t.Context(), "classad_eval", append([]string{"-quiet", "-my-file", "my", "-target-file", "target"}, texts...)...) //nolint:gosec // made here
		command.Dir = dir
		out, err := command.CombinedOutput()
		results := strings.Split(strings.TrimSpace(string(out)), "\n")
		if err != nil || len(results) != each {
			t.Fatalf("%v after %s: %s", err, texts[min(len(results), each)-1], results[len(results)-1])
		}
		for i, text := range texts {
			got := eval(t, text, my, target)
			if kinds[got.Kind()]++; got.Kind() == classad.Unknown || got.String() == results[i] {
				continue
			}
			want := eval(t, strings.Replace(results[i], "-9223372036854775808", "1 << 63", 1), nil, nil)
			x, _ := got.Number()
			y, _ := want.Number()
			near := got.Kind() == classad.Real && want.Kind() == classad.Real && math.Abs(x-y) <= 1e-12*math.Abs(y)
			if got.String() != want.String() && !near {
				if wrong++; wrong <= 40 {
					t.Errorf("%s is %s, not %s", text, got, results[i])
				}
			}
		}
	}
	if summary := fmt.Sprintf("%d expressions: %d differ, %d are unknown here, %d errors, %d undefined", batches*each, wrong, kinds[classad.Unknown], kinds[classad.Error], kinds[classad.Undefined]); kinds[classad.Unknown] > batches*each/50 {
		t.Error(summary)
	} else {
		t.Log(summary)
	}
}
