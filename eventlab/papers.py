"""The two papers that most measurements and models come from."""

UBALDI = (
    "E. Ubaldi, R. Burioni, V. Loreto and F. Tria (2021). Emergence and evolution of social "
    "networks through exploration of the Adjacent Possible space. Communications Physics 4, 28."
)
LI = (
    "M. Li, S. Guan, C. Wu, X. Gong, K. Li, J. Wu, Z. Di and C.-H. Lai (2014). From sparse to "
    "dense and from assortative to disassortative in online social networks. Scientific Reports "
    "4, 4861."
)
