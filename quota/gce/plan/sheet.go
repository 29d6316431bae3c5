package plan

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// columns has the headings that people give each of machineKeys, without their case, spaces and marks.
var columns = map[string]*regexp.Regexp{
	"count":     regexp.MustCompile(`^(?:count|qty|quantity|number|(?:max(?:imum)?)?(?:num(?:ber)?|no)?(?:of)?(?:nodes|instances|machines|vms)|(?:node|instance|machine|vm)count)$`),
	"type":      regexp.MustCompile(`^(?:(?:machine|instance|node|vm)?type|machine|instance)$`),
	"gpu":       regexp.MustCompile(`^(?:gpu(?:type|model)?|accelerator(?:type)?)$`),
	"gpus":      regexp.MustCompile(`^(?:(?:num(?:ber)?|no)?(?:of)?gpus|(?:gpu|accelerator)(?:count|qty|quantity))(?:each|per(?:node|instance|machine|vm))?$|^gpuper(?:node|instance|machine|vm)$`),
	"disk":      regexp.MustCompile(`^(?:boot|data)?(?:disk|storage)(?:size)?(?:in)?(?:[gt]i?b)?(?:each|per(?:node|instance|machine|vm))?(?:[gt]i?b)?$`),
	"disk_type": regexp.MustCompile(`^(?:boot)?(?:disk|storage)type$`),
	"local_ssd": regexp.MustCompile(`^localssds?$`),
	"spot":      regexp.MustCompile(`^(?:spot|preemptible|spotpreemptible|provisioning(?:model)?)$`),
	"ip":        regexp.MustCompile(`^(?:external|public)?(?:ips?|ipaddress(?:es)?|address(?:es)?)$`),
	"name":      regexp.MustCompile(`^(?:name|workload(?:name)?|job(?:name)?|role|component)$`),
	"region":    regexp.MustCompile(`^(?:region|zone|location)$`),
	"together":  regexp.MustCompile(`^(?:together|runstogether|group|phase)$`),
}

var (
	notALetter = regexp.MustCompile(`[^a-z]`)
	baseName   = regexp.MustCompile(`(?i)^(?:base(?: environment| cluster)?|(?:control(?:ler)?|head|master|login|scheduler|nat|file ?system|file ?server|nfs|orangefs)(?: (?:node|instance|machine|server)s?)?)$`)
	sumName    = regexp.MustCompile(`(?i)^(?:(?:sub|grand )?totals?|sum)\b`)
	// weighty headings may change the sums, so their columns are not passed over.
	weighty = regexp.MustCompile(`(?i)gpu|disk|ssd|storage`)
	priced  = regexp.MustCompile(`(?i)cost|price|[$€£]|memory|ram|note|comment`)
	grouped = regexp.MustCompile(`^\d{1,3}(?:([., '])\d{3})+$`)
)

type row struct {
	line  int
	cells []string
}

// keysOf is nil for a row that is no heading: one must name the machine type and the count.
func keysOf(cells []string) []string {
	keys := make([]string, len(cells))
	for i, cell := range cells {
		for key, pattern := range columns {
			if pattern.MatchString(notALetter.ReplaceAllString(strings.ToLower(cell), "")) {
				keys[i] = key
			}
		}
	}
	if !slices.Contains(keys, "type") || !slices.Contains(keys, "count") {
		return nil
	}
	return keys
}

// rowsOf finds the heading under any title, by the delimiter that gives one.
func rowsOf(text string) (rows []row, delimiter rune, err error) {
	for _, delimiter := range ",;\t|" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
		for {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, 0, fmt.Errorf("it is no whole CSV (%w); save it again", err)
			}
			if line, _ := reader.FieldPos(0); rows != nil || keysOf(cells) != nil {
				rows = append(rows, row{line, cells})
			}
		}
		if rows != nil {
			return rows, delimiter, nil
		}
	}
	return nil, 0, errors.New(`it has no row of headings with both a count and a machine type; head the columns as in "Workload, Count, Machine type, GPU, GPUs, Disk GB, Spot", and save it as CSV`)
}

func (p *Plan) readSheet(text string) error {
	rows, delimiter, err := rowsOf(text)
	if err != nil {
		return err
	}
	headings, keys := rows[0].cells, keysOf(rows[0].cells)
	for i, key := range keys {
		isSum := sumName.MatchString(headings[i]) && slices.ContainsFunc(keys, func(k string) bool {
			return k == "gpus" && strings.Contains(strings.ToLower(headings[i]), "gpu") || k == "disk" && !strings.Contains(strings.ToLower(headings[i]), "gpu")
		})
		if first := slices.Index(keys, key); key == "" && weighty.MatchString(headings[i]) && !priced.MatchString(headings[i]) && !isSum {
			return fmt.Errorf("line %d: the column %q may change the sums, and I cannot tell how; head it GPU, GPUs, Disk GB, Disk type or Local SSDs, each for one machine, or take it out", rows[0].line, strings.TrimSpace(headings[i]))
		} else if key == "" && strings.TrimSpace(headings[i]) != "" {
			p.Ignored = append(p.Ignored, strings.TrimSpace(headings[i]))
		} else if first < i && key != "" && key != "disk" {
			return fmt.Errorf("line %d: the columns %q and %q mean the same to me; rename one", rows[0].line, headings[first], headings[i])
		}
	}
	var above Machines
	inBase := false // under a line that heads the base's rows
	for n, r := range rows[1:] {
		if r.line > rows[n].line+1+strings.Count(strings.Join(rows[n].cells, ""), "\n") || strings.TrimSpace(strings.Join(r.cells, "")) == "" {
			if above.Base && above.Type != "" { // the base does not go on past an empty row
				above, inBase = Machines{}, false
			}
		}
		cell := func(key string) string {
			if i := slices.Index(keys, key); i >= 0 && i < len(r.cells) {
				return strings.TrimSpace(r.cells[i])
			}
			return ""
		}
		m := newMachines(fmt.Sprint("line ", r.line))
		noMachines := cell("type") == "" && cell("count") == ""
		switch {
		case noMachines && cell("name") != "": // it heads the rows below
			above, inBase = Machines{Name: cell("name")}, baseName.MatchString(cell("name"))
			continue
		case noMachines, keysOf(r.cells) != nil, cell("type") == "" && slices.ContainsFunc(r.cells, sumName.MatchString), sumName.MatchString(cell("type")):
			continue
		case cell("type") == "" || slices.Contains(blank, strings.ToLower(cell("count"))):
			return fmt.Errorf("%s has no %s; fill it in, or take the row out", m.where, map[bool]string{true: "machine type", false: "count"}[cell("type") == ""])
		case len(r.cells) > len(keys) && strings.TrimSpace(strings.Join(r.cells[len(keys):], "")) != "":
			return fmt.Errorf("%s has more cells than there are headings; put a value with a %q in it in quotes", m.where, delimiter)
		}
		if err := p.setRegion(cell("region")); err != nil {
			return fmt.Errorf("%s: %w", m.where, err)
		}
		for i, text := range r.cells[:min(len(r.cells), len(keys))] {
			if err := m.setCell(keys[i], headings[i], strings.TrimSpace(text), delimiter); err != nil {
				return fmt.Errorf("%s, %s: %w", m.where, strings.TrimSpace(headings[i]), err)
			}
		}
		// A name that stands for several rows is in the first only.
		m.Name = cmp.Or(m.Name, above.Name)
		m.Base = inBase || baseName.MatchString(m.Name) || baseName.MatchString(m.Together)
		if together, err := yesOrNo(strings.ToLower(m.Together)); err == nil && strings.Trim(m.Together, "01x") != "" {
			m.Together = map[bool]string{true: "together"}[together]
		}
		m.Together = cmp.Or(m.Together, m.Name, p.nextWorkload())
		p.Machines, above = append(p.Machines, m), m
	}
	return nil
}

func (p *Plan) setRegion(cell string) error {
	before := p.Region
	if cell == "" {
		return nil
	} else if err := p.set("region", cell); err != nil || before == "" || before == p.Region {
		return err
	}
	return fmt.Errorf("it is in %s, and the rows above in %s; quota is granted for each region, so estimate them apart", p.Region, before)
}

// setCell takes a thousands separator only where it cannot be the decimal one.
func (m *Machines) setCell(key, heading, text string, delimiter rune) error {
	if g := grouped.FindStringSubmatch(text); g != nil && (key == "count" || key == "disk") {
		if g[1] == "." && delimiter != ';' || g[1] == "," && delimiter != ',' {
			return fmt.Errorf("%q may be thousands or a fraction; write it with digits only", text)
		}
		text = strings.ReplaceAll(text, g[1], "")
	}
	if key == "disk" && (text == "0" || text == "") {
		return nil
	} else if key == "disk" && strings.Contains(notALetter.ReplaceAllString(strings.ToLower(heading), ""), "tb") && strings.Trim(text, "0123456789.,") == "" {
		text = strings.Replace(text, ",", ".", 1) + "TB"
	}
	if key == "" || key == "region" {
		return nil
	}
	return m.set(key, text)
}
