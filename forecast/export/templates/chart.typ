#let content = json(bytes(sys.inputs.content))
#set page(width: content.size.first() * 1pt, height: content.size.last() * 1pt, margin: content.margin * 1pt)
#set text(font: content.fonts)
#image(bytes(content.chart), format: "svg", width: 100%, height: 100%)
