import pytest

from sciread.conversation import ChatSettings
from sciread.services.chat import ChatClient


class MemoryCache(dict):
    put = dict.__setitem__


@pytest.fixture
def connect_to():
    """Makes clients that share one cache. Each has `told`, the list of what it told the user."""
    cache = MemoryCache()

    def make(url, models=("mock",), **settings):
        told = []
        chat = ChatClient(ChatSettings(url, models, **settings), cache, told.append)
        chat.told, chat.cache = told, cache
        return chat

    return make


@pytest.fixture
def chat(mock_chat, connect_to):
    return connect_to(mock_chat.url)
