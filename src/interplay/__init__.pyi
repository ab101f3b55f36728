from .files import read_table as read_table

from .execution import config_context as config_context
from .measures.information import co_information as co_information
from .measures.information import conditional_mutual_information as conditional_mutual_information
from .measures.information import entropy as entropy
from .measures.information import interaction_information as interaction_information
from .measures.information import mutual_information as mutual_information
from .measures.information import symmetric_uncertainty as symmetric_uncertainty
from .measures.interactions import find_interactions as find_interactions
from .measures.relevance import pairwise as pairwise
from .measures.relevance import relevance as relevance
__version__: str
