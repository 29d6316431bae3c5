package helm

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

// A template is a program, and Go's templates cannot be stopped from outside. So each loop, call and write is metered.

// The limits of one rendering.
const (
	mostSteps   = 2_000_000 // turns of loops, and calls of templates
	mostBytes   = 64 << 20  // of all text that is written, or made by a function
	largestSize = 8 << 20   // of one value, with its parts counted as often as they are repeated
	deepestCall = 100
)

var errSpent = errors.New("the chart is past its limits")

type budget struct {
	stopped             func() error
	steps, bytes, depth int
	isSpent             bool
}

func (b *budget) check(isWithin bool) error {
	if !isWithin || b.isSpent || b.stopped() != nil {
		b.isSpent = true
		return errSpent
	}
	return nil
}

const tickName = "quotabotTick"

func (b *budget) tick() (string, error) {
	b.steps++
	return "", b.check(b.steps <= mostSteps)
}

func (b *budget) spend(bytes int) error {
	b.bytes += bytes
	return b.check(b.bytes <= mostBytes)
}

func (b *budget) execute(templates *template.Template, name string, scope any) (string, error) {
	b.depth++
	defer func() { b.depth-- }()
	if err := b.check(b.depth <= deepestCall); err != nil {
		return "", err
	}
	out := meteredText{budget: b}
	err := templates.ExecuteTemplate(&out, name, scope)
	return out.text.String(), err
}

type meteredText struct {
	budget *budget
	text   strings.Builder
}

func (m *meteredText) Write(text []byte) (int, error) {
	if err := m.budget.spend(len(text)); err != nil {
		return 0, err
	}
	return m.text.Write(text)
}

var tickCall = template.Must(template.New("").Funcs(template.FuncMap{tickName: func() string { return "" }}).Parse("{{" + tickName + "}}")).Root.Nodes[0]

// meterAll puts a tick at the start of each template and of each loop.
func meterAll(templates *template.Template) {
	for _, t := range templates.Templates() {
		if t.Tree != nil && !slices.Contains(t.Root.Nodes, tickCall) {
			meter(t.Root)
		}
	}
}

func meter(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		meter(branch.List)
		meter(branch.ElseList)
	}
	list.Nodes = slices.Insert(list.Nodes, 0, tickCall)
}

var (
	// counting matches the functions whose result grows with a number, and multiplying those where it grows with the
	// product of two texts.
	counting    = regexp.MustCompile(`^(until|untilStep|seq|repeat|n?indent)$`)
	multiplying = regexp.MustCompile(`[rR]eplace|^join$|^wrapWith$`)
	// looking matches those that only pick from a value, however large it is.
	looking = regexp.MustCompile(`^(get|dig|hasKey|has|default|empty|coalesce|ternary|required|include|tpl|dict|list|kindIs|typeIs|keys|pluck)$`)
)

// metered wraps a function so that it takes and gives nothing that is too large. A template turns its panic into an error.
func (b *budget) metered(name string, function any) any {
	inner := reflect.ValueOf(function)
	call := inner.Call
	if inner.Type().IsVariadic() {
		call = inner.CallSlice
	}
	counts, multiplies, looks := counting.MatchString(name), multiplying.MatchString(name), looking.MatchString(name)
	return reflect.MakeFunc(inner.Type(), func(arguments []reflect.Value) []reflect.Value {
		if !looks && b.check(workOf(arguments, counts, multiplies) <= largestSize) != nil {
			panic(errSpent)
		}
		results := call(arguments)
		if results[0].Kind() == reflect.String && b.spend(results[0].Len()) != nil {
			panic(errSpent)
		}
		// A mapping that holds itself, or many copies of copies, would not end when it is printed.
		builds := name == "set" || name == "dict" || name == "list" || strings.Contains(strings.ToLower(name), "merge")
		if builds && b.check(sizeOf(results[0], largestSize, 0) <= largestSize) != nil {
			panic(errSpent)
		}
		return results
	}).Interface()
}

// workOf bounds the size of a function's result.
func workOf(arguments []reflect.Value, counts, multiplies bool) int {
	sizes := []int{0, 1}
	for _, argument := range arguments {
		size := sizeOf(argument, largestSize, 0)
		if counts && argument.Kind() != reflect.String {
			size = largestNumber(argument)
		}
		sizes = append(sizes, min(size, largestSize+1))
	}
	slices.Sort(sizes)
	slices.Reverse(sizes)
	const usualFactor = 64 // a text is seldom one match after another
	if counts || multiplies {
		return max(sizes[0], sizes[0]*sizes[1]/usualFactor)
	}
	return sizes[0]
}

func largestNumber(v reflect.Value) (largest int) {
	if v.Kind() != reflect.Slice {
		return int(min(max(v.Int(), -v.Int(), 0), largestSize+1))
	}
	for i := range v.Len() {
		largest = max(largest, largestNumber(v.Index(i)))
	}
	return largest
}

// sizeOf stops once it is past most.
func sizeOf(v reflect.Value, most, depth int) int {
	const deepest, perValue = 200, 8
	size := perValue
	switch {
	case depth > deepest:
		return most + 1
	case v.Kind() == reflect.String:
		size += v.Len()
	case v.Kind() == reflect.Interface && !v.IsNil():
		return sizeOf(v.Elem(), most, depth)
	case v.Kind() == reflect.Slice:
		for i := 0; i < v.Len() && size <= most; i++ {
			size += sizeOf(v.Index(i), most-size, depth+1)
		}
	case v.Kind() == reflect.Map:
		for entry := v.MapRange(); size <= most && entry.Next(); {
			size += sizeOf(entry.Value(), most-size, depth+1)
		}
	}
	return size
}
