"""Published methods, each a short recipe over the shared parts."""

from jaxnre.methods.decorator import DirectionDropped, method
from jaxnre.methods.factorization.adjacency_svd import adjacency_pca, adjacency_svd
from jaxnre.methods.factorization.arope import arope, polynomial_svd
from jaxnre.methods.factorization.grarep import grarep
from jaxnre.methods.factorization.hope import hope
from jaxnre.methods.factorization.laplacian_eigenmaps import laplacian_eigenmaps
from jaxnre.methods.factorization.netmf import netmf
from jaxnre.methods.factorization.neu import neu
from jaxnre.methods.walks.deepwalk import deepwalk
from jaxnre.methods.walks.line import line
from jaxnre.methods.walks.node2vec import node2vec
from jaxnre.methods.walks.walklets import walklets
