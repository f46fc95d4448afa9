from recpilot.api import assess as assess
from recpilot.api import compare as compare
from recpilot.data.building import build_ratings as build_ratings
from recpilot.data.catalog import Catalog as Catalog
from recpilot.data.generating import generate as generate
from recpilot.data.ratings import Ratings as Ratings
from recpilot.errors import InputError as InputError
from recpilot.inputs import read_ratings as read_ratings
from recpilot.reading.catalog import read_catalog as read_catalog
from recpilot.recommenders.bias import Bias as Bias
from recpilot.recommenders.ease import EASE as EASE
from recpilot.recommenders.factors import Factors as Factors
from recpilot.recommenders.implicit_factors import ImplicitFactors as ImplicitFactors
from recpilot.recommenders.item_average import ItemAverage as ItemAverage
from recpilot.recommenders.item_knn import ItemKNN as ItemKNN
from recpilot.recommenders.mode_aware import ModeAware as ModeAware
from recpilot.recommenders.model import FallbackWarning as FallbackWarning
from recpilot.recommenders.popularity import Popularity as Popularity
from recpilot.recommenders.protocol import Histories as Histories
from recpilot.recommenders.reference_group import ReferenceGroup as ReferenceGroup
from recpilot.recommenders.rp3beta import RP3beta as RP3beta
from recpilot.recommenders.user_knn import UserKNN as UserKNN
from recpilot.report.saving import Assessment as Assessment
from recpilot.report.saving import load_results as load_results

__version__: str
