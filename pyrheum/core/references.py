"""The works that a methods paragraph cites, in Vancouver style."""

AALEN_1978 = (
    "Aalen OO, Johansen S. An empirical transition matrix for non-homogeneous Markov chains based "
    "on censored observations. Scand J Stat. 1978;5:141-50."
)
ARCHER_2021 = (
    "Archer L, Snell KIE, Ensor J, Hudda MT, Collins GS, Riley RD. Minimum sample size for "
    "external validation of a clinical prediction model with a continuous outcome. Stat Med. "
    "2021;40:133-46."
)
AUSTIN_2009 = (
    "Austin PC. Balance diagnostics for comparing the distribution of baseline covariates between "
    "treatment groups in propensity-score matched samples. Stat Med. 2009;28:3083-107."
)
BAKK_2016 = (
    "Bakk Z, Vermunt JK. Robustness of stepwise latent class modeling with continuous distal "
    "outcomes. Struct Equ Modeling. 2016;23:20-31."
)
BOLCK_2004 = (
    "Bolck A, Croon M, Hagenaars J. Estimating latent structure models with categorical "
    "variables: one-step versus three-step estimators. Polit Anal. 2004;12:3-27."
)
BREIMAN_2001 = "Breiman L. Random forests. Mach Learn. 2001;45:5-32."
CHEN_2016 = (
    "Chen T, Guestrin C. XGBoost: a scalable tree boosting system. In: Proceedings of the 22nd "
    "ACM SIGKDD International Conference on Knowledge Discovery and Data Mining. 2016. p. 785-94."
)
CORTES_1995 = "Cortes C, Vapnik V. Support-vector networks. Mach Learn. 1995;20:273-97."
COX_1972 = "Cox DR. Regression models and life-tables. J R Stat Soc Series B. 1972;34:187-220."
DELONG_1988 = (
    "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated "
    "receiver operating characteristic curves: a nonparametric approach. Biometrics. "
    "1988;44:837-45."
)
FIRTH_1993 = "Firth D. Bias reduction of maximum likelihood estimates. Biometrika. 1993;80:27-38."
FISHER_1936 = (
    "Fisher RA. The use of multiple measurements in taxonomic problems. Ann Eugen. 1936;7:179-88."
)
FREUND_1997 = (
    "Freund Y, Schapire RE. A decision-theoretic generalization of on-line learning and an "
    "application to boosting. J Comput Syst Sci. 1997;55:119-39."
)
FRIEDMAN_2001 = (
    "Friedman JH. Greedy function approximation: a gradient boosting machine. Ann Stat. "
    "2001;29:1189-232."
)
FRIEDMAN_2010 = (
    "Friedman J, Hastie T, Tibshirani R. Regularization paths for generalized linear models via "
    "coordinate descent. J Stat Softw. 2010;33(1):1-22."
)
GOODMAN_1974 = (
    "Goodman LA. Exploratory latent structure analysis using both identifiable and unidentifiable "
    "models. Biometrika. 1974;61:215-31."
)
GRAMBSCH_1994 = (
    "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika. 1994;81:515-26."
)
GRAY_1988 = (
    "Gray RJ. A class of K-sample tests for comparing the cumulative incidence of a competing "
    "risk. Ann Stat. 1988;16:1141-54."
)
GROLTS_2017 = (
    "van de Schoot R, Sijbrandij M, Winter SD, Depaoli S, Vermunt JK. The GRoLTS-checklist: "
    "guidelines for reporting on latent trajectory studies. Struct Equ Modeling. 2017;24:451-67."
)
HARRELL_1996 = (
    "Harrell FE Jr, Lee KL, Mark DB. Multivariable prognostic models: issues in developing "
    "models, evaluating assumptions and adequacy, and measuring and reducing errors. Stat Med. "
    "1996;15:361-87."
)
HUBERT_1985 = "Hubert L, Arabie P. Comparing partitions. J Classif. 1985;2:193-218."
KAPLAN_1958 = (
    "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. J Am Stat Assoc. "
    "1958;53:457-81."
)
LUBKE_2005 = (
    "Lubke GH, Muthén B. Investigating population heterogeneity with factor mixture models. "
    "Psychol Methods. 2005;10:21."
)
LUNDBERG_2017 = (
    "Lundberg SM, Lee SI. A unified approach to interpreting model predictions. Adv Neural Inf "
    "Process Syst. 2017;30:4765-74."
)
LUNDBERG_2020 = (
    "Lundberg SM, Erion G, Chen H, et al. From local explanations to global understanding with "
    "explainable AI for trees. Nat Mach Intell. 2020;2:56-67."
)
MCCULLAGH_1980 = (
    "McCullagh P. Regression models for ordinal data. J R Stat Soc Series B. 1980;42:109-42."
)
MCLACHLAN_1987 = (
    "McLachlan GJ. On bootstrapping the likelihood ratio test statistic for the number of "
    "components in a normal mixture. Appl Stat. 1987;36:318-24."
)
MONTI_2003 = (
    "Monti S, Tamayo P, Mesirov J, Golub T. Consensus clustering: a resampling-based method for "
    "class discovery and visualization of gene expression microarray data. Mach Learn. "
    "2003;52:91-118."
)
MORIN_2025 = (
    "Morin S, Legault R, Laliberté F, Bakk Z, Giguère CÉ, de la Sablonnière R, et al. StepMix: a "
    "Python package for pseudo-likelihood estimation of generalized mixture models with external "
    "variables. J Stat Softw. 2025;113(8):1-39."
)
MUTHEN_1999 = (
    "Muthén B, Shedden K. Finite mixture modeling with mixture outcomes using the EM algorithm. "
    "Biometrics. 1999;55:463-9."
)
NADEAU_2003 = (
    "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn. 2003;52:239-81."
)
PEDREGOSA_2011 = (
    "Pedregosa F, Varoquaux G, Gramfort A, Michel V, Thirion B, Grisel O, et al. Scikit-learn: "
    "machine learning in Python. J Mach Learn Res. 2011;12:2825-30."
)
RILEY_2020 = (
    "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for developing a "
    "clinical prediction model. BMJ. 2020;368:m441."
)
RILEY_2021 = (
    "Riley RD, Debray TPA, Collins GS, Archer L, Ensor J, van Smeden M, et al. Minimum sample "
    "size for external validation of a clinical prediction model with a binary outcome. Stat Med. "
    "2021;40:4230-51."
)
RUBIN_1987 = "Rubin DB. Multiple imputation for nonresponse in surveys. New York: Wiley; 1987."
SCHWARZ_1978 = "Schwarz G. Estimating the dimension of a model. Ann Stat. 1978;6:461-4."
SENBABAOGLU_2014 = (
    "Şenbabaoğlu Y, Michailidis G, Li JZ. Critical limitations of consensus clustering in class "
    "discovery. Sci Rep. 2014;4:6207."
)
SULLIVAN_2004 = (
    "Sullivan LM, Massaro JM, D'Agostino RB Sr. Presentation of multivariate data for clinical "
    "use: the Framingham Study risk score functions. Stat Med. 2004;23:1631-60."
)
TIBSHIRANI_1996 = (
    "Tibshirani R. Regression shrinkage and selection via the lasso. J R Stat Soc Series B. "
    "1996;58:267-88."
)
TRIPOD_2024 = (
    "Collins GS, Moons KGM, Dhiman P, Riley RD, Beam AL, Van Calster B, et al. TRIPOD+AI "
    "statement: updated guidance for reporting clinical prediction models that use regression or "
    "machine learning methods. BMJ. 2024;385:e078378."
)
VAN_BUUREN_2011 = (
    "van Buuren S, Groothuis-Oudshoorn K. mice: multivariate imputation by chained equations in "
    "R. J Stat Softw. 2011;45(3):1-67."
)
VAN_CALSTER_2016 = (
    "Van Calster B, Nieboer D, Vergouwe Y, De Cock B, Pencina MJ, Steyerberg EW. A calibration "
    "hierarchy for risk models was defined: from utopia to empirical data. J Clin Epidemiol. "
    "2016;74:167-76."
)
VERBEKE_1996 = (
    "Verbeke G, Lesaffre E. A linear mixed-effects model with heterogeneity in the random-effects "
    "population. J Am Stat Assoc. 1996;91:217-21."
)
VERMUNT_2010 = (
    "Vermunt JK. Latent class modeling with covariates: two improved three-step approaches. Polit "
    "Anal. 2010;18:450-69."
)
VICKERS_2006 = (
    "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
    "models. Med Decis Making. 2006;26:565-74."
)
WILSON_1927 = (
    "Wilson EB. Probable inference, the law of succession, and statistical inference. J Am Stat "
    "Assoc. 1927;22:209-12."
)
WOLPERT_1992 = "Wolpert DH. Stacked generalization. Neural Netw. 1992;5:241-59."
YOUDEN_1950 = "Youden WJ. Index for rating diagnostic tests. Cancer. 1950;3:32-5."
ZHU_2009 = "Zhu J, Zou H, Rosset S, Hastie T. Multi-class AdaBoost. Stat Interface. 2009;2:349-60."
