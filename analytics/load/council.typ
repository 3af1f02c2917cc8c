// The works council's report. council.py gives it all its words and figures.

#let report = json(bytes(sys.inputs.content))
#let (ink, muted, line-colour) = (rgb("#1d2733"), rgb("#5a6673"), rgb("#d9dfe5"))
#let (accent, over) = (rgb("#28587b"), rgb("#d55e00"))

#set document(title: "Workload at " + report.site)
#set text(font: ("Noto Sans", "Noto Sans CJK SC"), size: 10pt, fill: ink, lang: "en")
#set page(paper: "a4", margin: (x: 20mm, top: 18mm, bottom: 20mm), footer: context text(8pt, muted)[
  #report.footer #h(1fr) Page #counter(page).display() of #counter(page).final().first()
])
#show heading.where(level: 1): set text(20pt, weight: 600)
#show heading.where(level: 2): set text(11pt, weight: 600)
#show heading.where(level: 2): set block(above: 16pt, below: 8pt)

// Users' text gets one line, so that no name can make a third page.
#let one-line(words) = layout(space => {
  let letters = words.replace(regex("\\s+"), " ").clusters()
  let shown = letters.join(default: "")
  while letters.len() > 0 and measure(shown).width > space.width {
    letters = letters.slice(0, -1)
    shown = letters.join(default: "") + "…"
  }
  shown
})

#let tile(label, value, note) = block(width: 100%, height: 22mm, inset: 8pt, radius: 4pt, stroke: 0.6pt + line-colour, stack(
  spacing: 7pt,
  text(8.5pt, muted, label),
  text(17pt, weight: 600, value),
  text(7.5pt, muted, note),
))

#let bar-chart(chart, height) = {
  let (left-edge, width) = (13mm, 147mm)
  let slot = width / chart.count
  let bar-width = calc.min(0.72 * slot, 16mm)
  let label(x, y, side, body) = place(dx: x, dy: y, box(width: 12mm, align(side, text(7.5pt, muted, body))))
  let rule(share, stroke) = place(dx: left-edge, dy: (1 - share) * height, line(length: width, stroke: stroke))
  heading(level: 2, chart.title)
  block(width: 100%, height: height + 6mm, above: 12pt, {
    for (share, words) in chart.grid {
      rule(share, 0.5pt + line-colour)
      label(-1mm, (1 - share) * height - 2.5pt, right, words)
    }
    for (at, share, is-over) in chart.bars {
      let bar = rect(width: bar-width, height: share * height, fill: if is-over { over } else { accent })
      place(dx: left-edge + (at + 0.5) * slot - bar-width / 2, dy: (1 - share) * height, bar)
    }
    for (at, words) in chart.labels {
      label(left-edge + (at + 0.5) * slot - 6mm, height + 2mm, center, words)
    }
    if chart.limit != none {
      rule(chart.limit, (paint: ink, thickness: 0.9pt, dash: "dashed"))
      label(left-edge + width + 1.5mm, (1 - chart.limit) * height - 2.5pt, left, "limit")
    }
  })
}

#let figures(data) = {
  heading(level: 2, data.title)
  set text(8.5pt)
  let numbers = data.header.len() - 1
  table(
    columns: (1fr, ..(auto,) * numbers),
    align: (left + horizon, ..(right + horizon,) * numbers),
    rows: 5.6mm,
    inset: (x: 5pt, y: 0pt),
    stroke: (x, y) => if y > 0 { (top: 0.5pt + line-colour) },
    table.header(..data.header.map(words => text(8pt, muted, weight: 600, words))),
    ..data.rows.map(((name, ..rest)) => (one-line(name), ..rest)).flatten(),
  )
}

#heading(level: 1, one-line("Workload at " + report.site))
#text(muted, one-line(report.scope))
#v(6pt)
#if report.tiles.len() > 0 {
  grid(columns: (1fr,) * report.tiles.len(), gutter: 3mm, ..report.tiles.map(each => tile(..each)))
}

== In short
#list(..report.findings)

#for chart in report.charts {
  bar-chart(chart, if report.charts.len() > 1 { 56mm } else { 80mm })
}

#pagebreak()

#for data in report.tables {
  figures(data)
}

== How this was measured
#set text(8.5pt)
#set par(spacing: 8pt)
#for (subject, words) in report.method [
  #text(weight: 600, subject + ".") #words

]
