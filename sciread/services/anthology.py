"""The ACL Anthology: a venue's XML file from its repository, and PDFs from its site."""

from urllib.parse import quote

from sciread.errors import SciReadError
from sciread.records.papers import Paper
from sciread.services.web import WebClient, describe_reply, is_pdf, is_web_page

PDF_URL = "https://aclanthology.org"
XML_URL = "https://raw.githubusercontent.com/acl-org/acl-anthology/master/data/xml"
_VENUE_LETTERS = {
    "acl": "P",
    "naacl": "N",
    "emnlp": "D",
    "eacl": "E",
    "coling": "C",
    "conll": "K",
    "tacl": "Q",
    "cl": "J",
    "lrec": "L",
    "semeval": "S",
    "starsem": "S",
    "ijcnlp": "I",
    "ranlp": "R",
    "paclic": "Y",
    "alta": "U",
    "rocling": "O",
    "ijclclp": "O",
    "jeptalnrecital": "F",
    "hlt": "H",
    "anlp": "A",
    "muc": "M",
    "tinlap": "T",
    "tipster": "X",
}
"""Before 2020 a letter named the venue."""
_WORKSHOPS = "W"
_SHARED_LETTERS = (_WORKSHOPS, "S", "O")


class NoCollectionError(SciReadError):
    """The Anthology has no file of this name."""


def hosts_venue(venue: str) -> bool:
    """Whether this is the short name of a venue that the Anthology has."""
    return venue.lower() in (*_VENUE_LETTERS, "aacl", "findings", "inlg", "wmt")


def collection_ids(venue: str, year: int) -> list[str]:
    """The collections that may hold a venue's year, such as P19 or 2023.acl, the likeliest first.

    Before 2020 a venue had a letter, or was among the year's workshops, or was added later under a new id.
    """
    name = venue.lower()
    if year >= 2020:
        return [f"{year}.{name}"]
    own = [f"{_VENUE_LETTERS[name]}{year % 100:02}"] if name in _VENUE_LETTERS else []
    return [*own, f"{year}.{name}", f"{_WORKSHOPS}{year % 100:02}"]


def is_shared(collection: str) -> bool:
    """Whether a collection's volumes are of several venues."""
    return collection.startswith(_SHARED_LETTERS)


class Anthology:
    """Downloads the Anthology's files."""

    def __init__(self, web: WebClient, pdf_url: str, xml_url: str) -> None:
        self._web, self._pdf_url, self._xml_url = web, pdf_url.rstrip("/"), xml_url.rstrip("/")

    def address(self, collection: str) -> str:
        """The URL of a collection's XML file."""
        return f"{self._xml_url}/{quote(collection)}.xml"

    def xml(self, collection: str) -> bytes:
        """Download a collection's XML file."""
        reply = self._web.request("GET", self.address(collection))
        if reply.status_code == 404:
            raise NoCollectionError(collection)
        if reply.status_code != 200 or is_web_page(reply):
            raise SciReadError(
                f"{self.address(collection)} answered with {describe_reply(reply)}, not with XML. Try again later, "
                "or save the file with a browser and give it to `sciread import papers`."
            )
        return reply.content

    def pdf(self, paper: Paper) -> bytes | str:
        """The paper's PDF, or a sentence on why there is none."""
        reply = self._web.request("GET", f"{self._pdf_url}/{quote(paper.id)}.pdf")
        if reply.status_code in (200, 403) and is_web_page(reply):
            raise SciReadError(
                f"{self._pdf_url} answered with a web page, such as a browser check, in place of a PDF. "
                "Try again later, with a lower --rate."
            )
        return reply.content if is_pdf(reply) else f"its PDF was answered with {describe_reply(reply)}."
