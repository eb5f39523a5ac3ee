"""What a plot holds."""

from xml.etree import ElementTree

from tallymark.render import render
from tallymark.render.plots.available import plots_of
from tallymark.render.plots.export import to_svg


def texts(result, plot=None):
    root = ElementTree.fromstring(render(result, "svg", plot))
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def prose(result, plot=None):
    return " ".join(texts(result, plot))


def figure(result, plot):
    kept = []

    def drawing(canvas):
        kept.append(canvas.figure)
        return plots_of(result)[plot](canvas)

    to_svg(drawing)
    return kept[0]
