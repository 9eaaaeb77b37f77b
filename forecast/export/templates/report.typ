#let report = json(bytes(sys.inputs.content))
#let ink = rgb("#1c2430")
#let grey = rgb("#5b6675")
#let accent = rgb("#1f4e8c")
#let tint = rgb("#f2f5f9")
#let hairline = 0.4pt + rgb("#d5dae1")
#let tones = (favourable: rgb("#0b7a55"), adverse: rgb("#c0304a"))
// An A4 page less its margins.
#let body-size = (width: 174mm, height: 263mm)
// The factors by which a page's content may be shrunk to fit it.
#let scales = (1, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)

#set document(title: report.title)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 16mm, bottom: 18mm),
  footer: context text(7.5pt, grey)[
    #(report.company, report.title).filter(name => name != "").join("  ·  ")
    #h(1fr)
    #counter(page).display("1 / 1", both: true)
  ],
)
#set text(font: report.fonts, size: 9pt, fill: ink, number-width: "tabular")
#set par(spacing: 1.1em)
#show heading: it => block(above: 1.7em, below: 0.9em, sticky: true, text(11.5pt, accent, weight: 600, it.body))

#let render-row(row, column-count) = {
  let cells = row.cells.zip(row.tones).enumerate().map(((index, (content, tone))) => table.cell(
    fill: if row.emphasis == "result" { tint },
    stroke: if row.emphasis != "" { (top: 0.5pt + grey) } else { (:) },
    pad(
      left: if index == 0 { row.depth * 3mm } else { 0mm },
      text(8.3pt, tones.at(tone, default: ink), weight: if row.emphasis == "" { 400 } else { 600 }, content),
    ),
  ))
  if row.heading == "" { return cells }
  (table.cell(colspan: column-count, inset: (top: 2.6mm), stroke: none, text(8.3pt, accent, weight: 600, row.heading)), ..cells)
}

#let render-table(sheet) = {
  table(
    columns: (1fr, ..(auto,) * (sheet.headings.len() - 1)),
    align: sheet.is_text.map(is-text => horizon + if is-text { left } else { right }),
    stroke: (x, y) => (bottom: if y == 0 { 0.7pt + ink } else { hairline }),
    inset: (x, y) => (left: if x == 0 { 1.5mm } else if sheet.headings.len() < 7 { 9mm } else if sheet.headings.first() == "Line" { 2mm } else { 5mm }, right: 1.5mm, y: 1.4mm),
    table.header(..sheet.headings.map(name => text(7.8pt, grey, weight: 600, name))),
    ..sheet.rows.map(row => render-row(row, sheet.headings.len())).flatten(),
  )
  if sheet.omitted_count > 0 { text(7.5pt, grey)[The workbook and the HTML report have #sheet.omitted_count more.] }
}

#let render-metric(metric) = stack(
  spacing: 2.8mm,
  text(8pt, grey, metric.label),
  text(15pt, ("1": tones.favourable, "-1": tones.adverse).at(str(metric.direction).replace("−", "-"), default: ink), weight: 600, metric.value),
  text(7pt, grey, metric.detail),
)

#let cover = {
  grid(
    columns: (1fr, auto),
    column-gutter: 8mm,
    align: (left + bottom, right + top),
    stack(
      spacing: 3.6mm,
      ..if report.company != "" { (text(11pt, accent, weight: 600, report.company),) },
      text(21pt, weight: 700, report.title),
      text(8.5pt, grey, report.subtitle),
    ),
    if report.logo.len() > 0 {
      let logo = image.with(bytes(report.logo), format: "png")
      context if measure(logo(height: 16mm)).width > 45mm { logo(width: 45mm) } else { logo(height: 16mm) }
    },
  )
  line(length: 100%, stroke: 1pt + accent)
  v(1.5mm)
  par(text(13pt, weight: 600, report.headline))
  par(report.at("context"))
  v(1.5mm)
  grid(columns: (1fr,) * report.metrics.len(), gutter: 2.5mm, inset: 2.8mm, fill: tint, ..report.metrics.map(render-metric))
  v(1mm)
  image(bytes(report.chart), format: "svg", width: 100%)
  if report.scenarios != none { render-table(report.scenarios) }
  if report.commentary.len() > 0 {
    heading[Commentary]
    report.commentary.map(par).join()
  }
  if report.assumptions.len() > 0 {
    heading[Assumptions in force]
    list(spacing: 0.75em, ..report.assumptions.map(text))
  }
}

#let render-block(section) = {
  heading(section.heading)
  if section.sentences.len() > 0 { block(sticky: section.tables.len() > 0, section.sentences.map(par).join()) }
  section.tables.map(render-table).join()
}

// The content is laid out wider and then scaled down, so that it still fills the page's width.
#let fit-to-page(body) = layout(size => {
  let lay-out(factor) = block(width: size.width / factor, body)
  let factor = scales.find(factor => measure(lay-out(factor)).height * factor <= size.height)
  let factor = if factor == none { size.height / measure(lay-out(scales.last())).height } else { factor }
  block(breakable: false, scale(factor * 100%, origin: top + left, reflow: true, lay-out(calc.max(factor, scales.last()))))
})

// The first block after the statement joins the cover if the page has room for it.
#context {
  let statement = report.blocks.slice(0, if report.has_statement { 1 } else { 0 })
  let others = report.blocks.slice(statement.len())
  let extended = cover + render-block(others.first())
  let has-room = measure(block(width: body-size.width, extended)).height <= body-size.height
  let others = others.slice(if has-room { 1 } else { 0 })
  fit-to-page(if has-room { extended } else { cover })
  pagebreak(weak: true)
  if report.has_statement {
    render-block(statement.first())
    for section in others { block(above: 2em, breakable: section.tables.len() == 0, render-block(section)) }
  } else {
    fit-to-page(others.map(render-block).join())
  }
}
