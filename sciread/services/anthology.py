"""The ACL Anthology: a venue's XML file from its repository, and PDFs from its site."""

from urllib.parse import quote

from sciread.errors import SciReadError
from sciread.records.papers import Paper
from sciread.services.web import Web, explain, is_pdf, is_web_page

PDF_URL = "https://aclanthology.org"
XML_URL = "https://raw.githubusercontent.com/acl-org/acl-anthology/master/data/xml"
_LETTERS = {
    "acl": "P",
    "naacl": "N",
    "emnlp": "D",
    "eacl": "E",
    "coling": "C",
    "conll": "K",
    "tacl": "Q",
    "cl": "J",
}
"""Before 2020 a letter named the venue."""


def hosts(venue: str) -> bool:
    return venue.lower() in (*_LETTERS, "aacl", "findings", "lrec", "inlg", "semeval", "wmt")


def collection_id(venue: str, year: int) -> str:
    name = venue.lower()
    return f"{_LETTERS[name]}{year % 100:02}" if year < 2020 and name in _LETTERS else f"{year}.{name}"


class Anthology:
    def __init__(self, web: Web, pdf_url: str, xml_url: str) -> None:
        self._web, self._pdf_url, self._xml_url = web, pdf_url.rstrip("/"), xml_url.rstrip("/")

    def address(self, collection: str) -> str:
        return f"{self._xml_url}/{quote(collection)}.xml"

    def xml(self, collection: str) -> bytes:
        reply = self._web.request("GET", self.address(collection))
        if reply.status_code == 404:
            raise SciReadError(
                f"The ACL Anthology has no collection {collection} ({self.address(collection)} is not found). "
                "Check the venue and year: not every venue meets each year."
            )
        if reply.status_code != 200 or is_web_page(reply):
            raise SciReadError(
                f"{self.address(collection)} answered with {explain(reply)}, not with XML. Try again later, "
                "or save the file with a browser and give it to `sciread import papers`."
            )
        return reply.content

    def pdf(self, paper: Paper) -> bytes | str:
        """The file, or why there is none."""
        reply = self._web.request("GET", f"{self._pdf_url}/{quote(paper.id)}.pdf")
        if reply.status_code in (200, 403) and is_web_page(reply):
            raise SciReadError(
                f"{self._pdf_url} answered with a web page, such as a browser check, in place of a PDF. "
                "Try again later, with a lower --rate."
            )
        return reply.content if is_pdf(reply) else f"its PDF was answered with {explain(reply)}."
