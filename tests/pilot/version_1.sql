-- A version-1 study with generated data, as SQLite dumped it. Never edit this file.
CREATE TABLE pilot_answers (
    person TEXT NOT NULL,
    mode TEXT NOT NULL,
    relevance INTEGER NOT NULL,
    novelty INTEGER NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (person, mode)
);
INSERT INTO "pilot_answers" VALUES('participant-eb557c6f47d63707','scanning',5,2,'cf');
CREATE TABLE pilot_facts (
    name TEXT NOT NULL,
    value JSON NOT NULL,
    PRIMARY KEY (name)
);
INSERT INTO "pilot_facts" VALUES('study','"036f715d"');
INSERT INTO "pilot_facts" VALUES('generated','false');
INSERT INTO "pilot_facts" VALUES('imported','["129d6a05bfaea36ae64643ed415ff4ae7b6683d6eacca2d6a9383c360454883b"]');
INSERT INTO "pilot_facts" VALUES('settings','{"minimum": 2, "browse": "both", "set_size": 10, "anchor_share": 0.5, "anchors": ["item3"], "split": true, "pooling": 0.5, "refresh_seconds": 5.0, "scale": {"low": 0.0, "high": 6.0, "step": null, "low_label": "poor", "high_label": "excellent"}, "modes": [{"name": "scanning", "label": "In general"}, {"name": "problemistic", "label": "For \u201c{purpose}\u201d"}], "texts": {"title": "Generated study", "introduction": "Generated introduction", "consent": "Generated consent", "purpose": "Generated purpose", "purpose_hint": "Generated purpose_hint", "relevance": "Generated relevance", "novelty": "Generated novelty", "thanks": "Generated thanks"}, "limits": {"joins_per_hour": 1000, "visits_per_minute": 3000, "pages_per_minute": 240, "failures_per_minute": 30, "api_calls_per_second": 10000}}');
CREATE TABLE pilot_items (
    item TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    categories JSON NOT NULL,
    anchor_rank INTEGER NOT NULL,
    link TEXT NOT NULL,
    PRIMARY KEY (item)
);
INSERT INTO "pilot_items" VALUES('item0','Generated item 1','','["Category 2", "Category 7"]',4,'https://example.org/0');
INSERT INTO "pilot_items" VALUES('item1','Generated item 2','','["Category 3"]',1,'');
INSERT INTO "pilot_items" VALUES('item2','Generated item 3','','["Category 2"]',6,'');
INSERT INTO "pilot_items" VALUES('item3','Generated item 4','','["Category 1", "Category 4"]',7,'');
INSERT INTO "pilot_items" VALUES('item4','Generated item 5','','["Category 1", "Category 6"]',2,'');
INSERT INTO "pilot_items" VALUES('item5','Generated item 6','','["Category 4"]',3,'');
INSERT INTO "pilot_items" VALUES('item6','Generated item 7','','["Category 1"]',5,'');
INSERT INTO "pilot_items" VALUES('item7','Generated item 8','','["Category 6"]',0,'');
CREATE TABLE pilot_participants (
    person TEXT NOT NULL,
    token_hash TEXT NOT NULL,
    purpose TEXT NOT NULL,
    arm TEXT,
    consented_at DOUBLE NOT NULL,
    PRIMARY KEY (person),
    UNIQUE (token_hash)
);
INSERT INTO "pilot_participants" VALUES('participant-eb557c6f47d63707','c97f07558bec0ccb1497d57bf5dea980235e821831423cdb1948421a1bfe2151','a café evening','cf',1.79891221114063048361e+09);
CREATE TABLE pilot_ratings (
    person TEXT NOT NULL,
    item TEXT NOT NULL,
    mode TEXT NOT NULL,
    rating DOUBLE NOT NULL,
    rated_at DOUBLE,
    origin TEXT NOT NULL,
    PRIMARY KEY (person, item, mode)
)
 WITHOUT ROWID

;
INSERT INTO "pilot_ratings" VALUES('app-user','item2','scanning',3.5,1.79891221118313217167e+09,'api');
INSERT INTO "pilot_ratings" VALUES('participant-eb557c6f47d63707','item0','problemistic',0.0,1.79891221116319656369e+09,'site');
INSERT INTO "pilot_ratings" VALUES('participant-eb557c6f47d63707','item0','scanning',6.0,1.79891221116319656369e+09,'site');
INSERT INTO "pilot_ratings" VALUES('user0','item0','problemistic',2.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user0','item0','scanning',3.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user0','item1','problemistic',3.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user0','item1','scanning',4.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user1','item2','problemistic',5.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user1','item2','scanning',5.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user1','item7','problemistic',5.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user1','item7','scanning',6.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user2','item1','problemistic',4.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user2','item1','scanning',3.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user2','item7','problemistic',6.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user2','item7','scanning',6.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user3','item5','problemistic',3.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user3','item5','scanning',3.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user3','item7','problemistic',4.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user3','item7','scanning',3.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user4','item4','problemistic',4.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user4','item4','scanning',3.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user4','item6','problemistic',4.0,NULL,'file');
INSERT INTO "pilot_ratings" VALUES('user4','item6','scanning',3.0,NULL,'file');
CREATE TABLE pilot_unseen (
    person TEXT NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (person, item)
);
INSERT INTO "pilot_unseen" VALUES('participant-eb557c6f47d63707','item1');
CREATE TABLE pilot_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT pilot_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "pilot_version" VALUES('1');
