package answer

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// roomChart is the roomiest worker over time, against what a job needs.
type roomChart struct {
	title, subtitle, line string
	resource              quota.Resource
	needed                quota.Amount
	stretches             [][]quota.Point
}

// ChartOf is nil without history. It is drawn only if a chat or a file is to get it.
func ChartOf(job prose.Text, r quota.Resource, needed quota.Amount, past quota.Series, outlook *quota.Outlook, atMost bool) *prose.Image {
	return ChartOn(false, job, r, needed, past, outlook, atMost)
}

// ChartOn is ChartOf for a past that may count only the workers which had room for the rest of the job.
func ChartOn(withRest bool, job prose.Text, r quota.Resource, needed quota.Amount, past quota.Series, outlook *quota.Outlook, atMost bool) *prose.Image {
	if outlook == nil || needed == 0 {
		return nil
	}
	o := *outlook
	how := prose.Text("never had room")
	if o.Fitted != 0 {
		how = prose.Sayf("had room %s%s of the time", prose.When(o.Overstated > 0 || atMost, "at most "), prose.Percent(o.Fitted))
	}
	worker := prose.Text("the roomiest worker")
	subtitle := "A job must fit on one worker. It can start only when the blue reaches the red line."
	if withRest {
		worker = RoomiestWithRest
		subtitle = "Only workers with room for the rest of the job count. It can start when the blue reaches the red line."
	}
	return &prose.Image{
		Alt: prose.Sayf("A chart of free %s on %s over %s. It mostly peaked at %s, and the job needs %s.",
			r, worker, OnRecord(o), prose.Range(r, o.UsualLow, o.UsualHigh, "-"), prose.Size(r, needed)),
		Draw: func() ([]byte, error) {
			const longestName = 40
			return roomChart{
				title: fmt.Sprintf("%.*s %s", longestName, job, how), subtitle: subtitle,
				line: "It needs\n" + string(prose.Size(r, needed)), resource: r, needed: needed, stretches: past.Stretches(),
			}.png()
		},
	}
}

// Blue and vermilion stay apart for colour-blind readers, and the dots differ in shape too.
var (
	roomColour     = color.RGBA{0x4c, 0x9b, 0xd6, 0xff}
	estimateColour = color.RGBA{0xb5, 0xd7, 0xf0, 0xff}
	needColour     = color.RGBA{0xcc, 0x33, 0x11, 0xff}
	fitColour      = color.RGBA{0x00, 0x77, 0x44, 0xff}
	gapColour      = color.RGBA{0xe4, 0xe4, 0xe4, 0xff}
	ruleColour     = color.RGBA{0xdd, 0xdd, 0xdd, 0xff}
)

func lettering(size vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: font.From(font.Font{Typeface: "Liberation", Variant: "Sans"}, size), Handler: plot.DefaultTextHandler}
}

func seconds(t time.Time) float64 { return float64(t.Unix()) }

// height is in GiB, cores or ones.
func (c roomChart) height(a quota.Amount) float64 {
	return float64(a) / float64(c.resource.Unit().Whole())
}

func (c roomChart) png() ([]byte, error) {
	p := plot.New()
	last := c.stretches[len(c.stretches)-1]
	p.X.Min, p.X.Max = seconds(c.stretches[0][0].At), seconds(last[len(last)-1].At)
	highest := c.needed
	for _, stretch := range c.stretches {
		for _, point := range stretch {
			highest = max(highest, point.Value)
		}
	}
	p.Y.Min, p.Y.Max = 0, c.height(highest)*1.15
	p.X.Tick.Marker = plot.TickerFunc(timeTicks)
	p.Y.Tick.Marker = plot.TickerFunc(c.sizeTicks)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Tick.Label.Font = lettering(12, nil).Font
		axis.Padding = 0
	}
	p.Add(c)

	const width, tall, margin, heading, footing, side = 760, 400, 16, 62, 30, 84
	image := vgimg.NewWith(vgimg.UseWH(width, tall), vgimg.UseDPI(108))
	page := draw.New(image)
	page.FillText(lettering(19, color.Black), vg.Point{X: margin, Y: tall - 32}, c.title)
	page.FillText(lettering(13, color.Gray{0x44}), vg.Point{X: margin, Y: tall - 52}, c.subtitle)
	p.Draw(draw.Crop(page, margin, -side, footing+margin/2, -heading))
	c.legend(page, vg.Point{X: margin, Y: margin})
	var out bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(&out)
	return out.Bytes(), err
}

func box(from, to vg.Point) []vg.Point {
	return []vg.Point{from, {X: to.X, Y: from.Y}, to, {X: from.X, Y: to.Y}}
}

func dot(canvas draw.Canvas, at vg.Point) {
	canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: fitColour, Radius: 3.5, Shape: draw.CircleGlyph{}}, at)
}

// legend names only what the chart has.
func (c roomChart) legend(page draw.Canvas, at vg.Point) {
	var measured, estimated, fitted bool
	for _, stretch := range c.stretches {
		for _, p := range stretch {
			measured = measured || !p.UpperBound
			estimated = estimated || p.UpperBound
			fitted = fitted || p.Value >= c.needed
		}
	}
	free := fmt.Sprintf("Most free %s on one worker", c.resource)
	style := lettering(12, color.Gray{0x22})
	for _, entry := range []struct {
		shown  bool
		colour color.Color
		words  string
	}{
		{measured, roomColour, free}, {estimated && measured, estimateColour, "The same, or less (estimated)"},
		{estimated && !measured, estimateColour, free + ", estimated"},
		{fitted, fitColour, "It could have started"}, {len(c.stretches) > 1, gapColour, "No record"},
	} {
		if !entry.shown {
			continue
		}
		if entry.colour == fitColour {
			dot(page, at.Add(vg.Point{X: 7, Y: 5}))
		} else {
			page.FillPolygon(entry.colour, box(at.Add(vg.Point{Y: -1}), at.Add(vg.Point{X: 14, Y: 11})))
		}
		page.FillText(style, at.Add(vg.Point{X: 19, Y: -2}), entry.words)
		at.X += 19 + style.Width(entry.words) + 20
	}
}

// Plot implements plot.Plotter.
func (c roomChart) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&canvas)
	at := func(t time.Time, a quota.Amount) vg.Point { return vg.Point{X: x(seconds(t)), Y: y(c.height(a))} }
	for i, stretch := range c.stretches[1:] {
		before := c.stretches[i][len(c.stretches[i])-1]
		canvas.FillPolygon(gapColour, box(at(before.At, 0), vg.Point{X: at(stretch[0].At, 0).X, Y: canvas.Max.Y}))
	}
	for _, tick := range c.sizeTicks(0, p.Y.Max) {
		canvas.StrokeLine2(draw.LineStyle{Color: ruleColour, Width: 0.5}, canvas.Min.X, y(tick.Value), canvas.Max.X, y(tick.Value))
	}
	var dots []vg.Point
	for _, stretch := range c.stretches {
		outline := []vg.Point{at(stretch[0].At, 0)}
		for i, point := range stretch[:len(stretch)-1] {
			next := stretch[i+1]
			colour := roomColour
			if point.UpperBound {
				colour = estimateColour
			}
			outline = append(outline, at(point.At, point.Value), at(next.At, point.Value))
			if i+2 == len(stretch) || next.UpperBound != point.UpperBound {
				canvas.FillPolygon(colour, append(outline, at(next.At, 0)))
				outline = []vg.Point{at(next.At, 0)}
			}
			// A short moment is narrower than a pixel, and must still be seen.
			if point.Value >= c.needed {
				here := at(point.At, c.needed)
				canvas.StrokeLines(draw.LineStyle{Color: colour, Width: 1.5}, []vg.Point{at(point.At, 0), at(point.At, point.Value)})
				if len(dots) == 0 || here.X-dots[len(dots)-1].X >= 2 {
					dots = append(dots, here)
				}
			}
		}
	}
	level := y(c.height(c.needed))
	canvas.StrokeLine2(draw.LineStyle{Color: needColour, Width: 2}, canvas.Min.X, level, canvas.Max.X, level)
	for _, d := range dots {
		dot(canvas, d)
	}
	style := lettering(14, needColour)
	style.YAlign = text.YCenter
	canvas.FillText(style, vg.Point{X: canvas.Max.X + 6, Y: level}, c.line)
}

// sizeTicks doubles the step until there are few enough.
func (c roomChart) sizeTicks(_, top float64) (ticks []plot.Tick) {
	const most = 8
	step := max(c.resource.Unit().Whole()/8, 1)
	for c.height(step)*most < top {
		step *= 2
	}
	for a := quota.Amount(0); c.height(a) <= top; a += step {
		ticks = append(ticks, plot.Tick{Value: c.height(a), Label: string(prose.Either(a == 0, "0", prose.Size(c.resource, a)))})
	}
	return ticks
}

// timeTicks marks midnights, or hours where the history is short.
func timeTicks(from, to float64) (ticks []plot.Tick) {
	const most = 8
	period := time.Duration(to-from) * time.Second
	step, layout := prose.Day*time.Duration(math.Ceil(period.Hours()/24/most)), "Mon 2 Jan"
	for _, hours := range []time.Duration{6 * time.Hour, 3 * time.Hour, time.Hour, time.Hour / 4} {
		if period <= most*hours {
			step, layout = hours, "Mon 15:04 UTC"
		}
	}
	for t := time.Unix(int64(from), 0).UTC().Add(-time.Second).Truncate(step).Add(step); seconds(t) <= to; t = t.Add(step) {
		ticks = append(ticks, plot.Tick{Value: seconds(t), Label: t.Format(layout)})
	}
	return ticks
}

// AboutChart tells someone in a terminal how to get a message's chart, or what has become of the one that they asked for.
func AboutChart(m prose.Message, file string) prose.Message {
	switch {
	case m.Image != nil && file == "":
		m.Say(prose.Sayf("For a picture of that history, add `--chart room.png`."))
	case m.Image != nil:
		m.Say(prose.Sayf("The chart is in %s.", file))
	case file != "":
		m.Say(prose.Sayf("There is no chart: that takes an hour or more of history, which `serve` keeps and `--config` reads. For a job that has room, add `--details`."))
	}
	return m
}
